const std = @import("std");
const wrun = @import("wrun");

pub const panic = wrun.panic;

var words: i32 = 1;
var rounds: i32 = 1;

comptime {
    wrun.component("exchange", "1.0.0", register);
}

fn register() void {
    wrun.param("words", &words, "how many numbers", .{});
    wrun.param("rounds", &rounds, "how often", .{});
    wrun.onStep(step);
}

fn step(arena: std.mem.Allocator) !wrun.Step {
    const world = wrun.mpi.world;
    const other = 1 - world.rank();
    const out = try arena.alloc(i32, @intCast(words));
    const in = try arena.alloc(i32, @intCast(words));
    for (0..@intCast(rounds)) |round| {
        out[0] = @intCast(round);
        _ = try world.sendrecv(i32, out, other, in, other, 0);
        try world.allreduce(i32, in, out, .sum);
    }
    return if (out[0] == 2 * (rounds - 1)) .done else error.WrongSum;
}
