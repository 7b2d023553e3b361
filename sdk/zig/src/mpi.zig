//! Messages, collectives and files, with MPI's meaning and slices of numbers as buffers.
//! Handles belong to the rank and outlive a reload. The rest of MPI is in `wrun.raw`.

const host = @import("host.zig");
const raw = @import("raw.zig");

const c = raw.c;
const check = host.check;
const Error = host.Error;

/// The communicator of all the job's ranks.
pub const world: Comm = .{ .handle = c.comm_world };
/// Receives from whichever rank sends.
pub const any_source = c.any_source;
/// Receives a message with any tag.
pub const any_tag = c.any_tag;
/// A rank with which communication succeeds at once and moves nothing.
pub const proc_null = c.proc_null;

/// Ends the whole job with that code.
pub fn abort(code: i32) noreturn {
    raw.abort(code, "");
}

/// How a reduction combines numbers.
pub const Op = enum(i32) {
    sum = c.op_sum,
    prod = c.op_prod,
    min = c.op_min,
    max = c.op_max,
    bit_and = c.op_band,
    bit_or = c.op_bor,
    bit_xor = c.op_bxor,
};

fn datatype(comptime T: type) i32 {
    return switch (T) {
        i8 => c.type_int8,
        i16 => c.type_int16,
        i32, isize => c.type_int32,
        i64 => c.type_int64,
        u8 => c.type_uint8,
        u16 => c.type_uint16,
        u32, usize => c.type_uint32,
        u64 => c.type_uint64,
        f32 => c.type_float,
        f64 => c.type_double,
        else => @compileError("a message is made of integers or floats, not of " ++ @typeName(T)),
    };
}

// The pointer of an empty slice may be anything, even what the host takes for MPI_IN_PLACE.
fn address(data: anytype) ?*const anyopaque {
    return if (data.len == 0) null else data.ptr;
}

/// Checks that a buffer has the length that the host will use.
fn expect(buffer: anytype, length: u64) Error!void {
    if (buffer.len != length) return host.fail("a buffer has {d} elements and needs {d}", .{ buffer.len, length });
}

/// Describes a message.
pub const Status = struct {
    words: [c.status_words]i32 = @splat(0),

    /// The rank that sent it.
    pub fn source(self: Status) i32 {
        return self.words[c.status_source];
    }

    /// Its tag.
    pub fn tag(self: Status) i32 {
        return self.words[c.status_tag];
    }

    /// How many numbers of the type T it has.
    pub fn count(self: Status, comptime T: type) usize {
        return @as(u32, @bitCast(self.words[c.status_bytes_low])) / @sizeOf(T);
    }
};

/// A send or a receive that is under way. Its buffer must be left alone until `wait` returns.
pub const Request = struct {
    handle: i32 = c.request_null,

    /// Waits for the operation.
    pub fn wait(self: *Request) Error!Status {
        var status: Status = .{};
        try check(raw.wait(c.wait_one, (&self.handle)[0..1], &status.words, null, null));
        return status;
    }

    /// Says whether `wait` would return at once.
    pub fn isDone(self: *Request) Error!bool {
        var done: i32 = 0;
        try check(raw.wait(c.wait_one | c.wait_poll | c.wait_keep, (&self.handle)[0..1], null, null, &done));
        return done != 0;
    }
};

/// A communicator: a group of ranks that talk to each other.
pub const Comm = struct {
    handle: i32 = c.comm_null,

    /// The caller's rank. It traps if the communicator has been freed.
    pub fn rank(self: Comm) i32 {
        return self.get(c.comm_rank);
    }

    /// The number of ranks. It traps if the communicator has been freed.
    pub fn size(self: Comm) i32 {
        return self.get(c.comm_size);
    }

    fn get(self: Comm, what: i32) i32 {
        var value: i32 = 0;
        check(raw.commGet(self.handle, what, &value)) catch |err| raw.trap(host.describe(err));
        return value;
    }

    /// Returns a communicator of the same ranks, whose messages are apart from this one's.
    pub fn dup(self: Comm) Error!Comm {
        var made: Comm = .{};
        try check(raw.commDup(self.handle, c.info_null, &made.handle, null));
        return made;
    }

    /// Returns a communicator of the ranks that give the same color, in the order of their keys.
    pub fn split(self: Comm, color: i32, key: i32) Error!Comm {
        var made: Comm = .{};
        try check(raw.commSplit(self.handle, color, key, &made.handle));
        return made;
    }

    /// Frees a communicator that `dup` or `split` made.
    pub fn free(self: Comm) Error!void {
        var handle = self.handle;
        return check(raw.commFree(&handle));
    }

    /// Sends data to the rank `dest`.
    pub fn send(self: Comm, comptime T: type, data: []const T, dest: i32, tag: i32) Error!void {
        return check(raw.send(c.send_standard, address(data), data.len, datatype(T), dest, tag, self.handle, null));
    }

    /// Receives a message that is no longer than data.
    pub fn recv(self: Comm, comptime T: type, data: []T, source: i32, tag: i32) Error!Status {
        var status: Status = .{};
        try check(raw.recv(address(data), data.len, datatype(T), source, tag, self.handle, &status.words, null));
        return status;
    }

    /// Sends to `dest` and receives from `source` at once, so that neighbours cannot block each other.
    pub fn sendrecv(self: Comm, comptime T: type, out: []const T, dest: i32, in: []T, source: i32, tag: i32) Error!Status {
        var status: Status = .{};
        const t = datatype(T);
        try check(raw.sendrecv(address(out), out.len, t, dest, tag, address(in), in.len, t, source, tag, self.handle, &status.words, null));
        return status;
    }

    /// Waits for a message and describes it, without receiving it.
    pub fn probe(self: Comm, source: i32, tag: i32) Error!Status {
        var status: Status = .{};
        try check(raw.probe(source, tag, self.handle, null, null, &status.words));
        return status;
    }

    /// Starts a send.
    pub fn isend(self: Comm, comptime T: type, data: []const T, dest: i32, tag: i32) Error!Request {
        var request: Request = .{};
        try check(raw.send(c.send_standard, address(data), data.len, datatype(T), dest, tag, self.handle, &request.handle));
        return request;
    }

    /// Starts a receive.
    pub fn irecv(self: Comm, comptime T: type, data: []T, source: i32, tag: i32) Error!Request {
        var request: Request = .{};
        try check(raw.recv(address(data), data.len, datatype(T), source, tag, self.handle, null, &request.handle));
        return request;
    }

    /// Waits until every rank has called it.
    pub fn barrier(self: Comm) Error!void {
        return self.run(c.coll_barrier, u8, &.{}, &.{}, 0, .sum, 0);
    }

    /// Copies the root's data to every other rank's.
    pub fn bcast(self: Comm, comptime T: type, data: []T, root: i32) Error!void {
        return self.run(c.coll_bcast, T, data, &.{}, data.len, .sum, root);
    }

    /// Combines every rank's `out` into the root's `in`. The others' may be empty.
    pub fn reduce(self: Comm, comptime T: type, out: []const T, in: []T, op: Op, root: i32) Error!void {
        if (self.rank() == root) try expect(in, out.len);
        return self.run(c.coll_reduce, T, out, in, out.len, op, root);
    }

    /// Combines every rank's `out` into every rank's `in`.
    pub fn allreduce(self: Comm, comptime T: type, out: []const T, in: []T, op: Op) Error!void {
        try expect(in, out.len);
        return self.run(c.coll_allreduce, T, out, in, out.len, op, 0);
    }

    /// Combines the `out` of the ranks up to the caller into its `in`.
    pub fn scan(self: Comm, comptime T: type, out: []const T, in: []T, op: Op) Error!void {
        try expect(in, out.len);
        return self.run(c.coll_scan, T, out, in, out.len, op, 0);
    }

    /// Puts every rank's `out`, in order, into the root's `in`. The others' may be empty.
    pub fn gather(self: Comm, comptime T: type, out: []const T, in: []T, root: i32) Error!void {
        if (self.rank() == root) try expect(in, self.times(out.len));
        return self.run(c.coll_gather, T, out, in, out.len, .sum, root);
    }

    /// Puts every rank's `out`, in order, into every rank's `in`.
    pub fn allgather(self: Comm, comptime T: type, out: []const T, in: []T) Error!void {
        try expect(in, self.times(out.len));
        return self.run(c.coll_allgather, T, out, in, out.len, .sum, 0);
    }

    /// Gives each rank its part of the root's `out`. The others' may be empty.
    pub fn scatter(self: Comm, comptime T: type, out: []const T, in: []T, root: i32) Error!void {
        if (self.rank() == root) try expect(out, self.times(in.len));
        return self.run(c.coll_scatter, T, out, in, in.len, .sum, root);
    }

    /// Sends an equal part of `out` to each rank, and receives one from each.
    pub fn alltoall(self: Comm, comptime T: type, out: []const T, in: []T) Error!void {
        const each = out.len / @abs(self.size());
        try expect(out, self.times(each));
        try expect(in, out.len);
        return self.run(c.coll_alltoall, T, out, in, each, .sum, 0);
    }

    fn times(self: Comm, each: u64) u64 {
        return each * @abs(self.size());
    }

    fn run(self: Comm, kind: i32, comptime T: type, out: []const T, in: []T, n: usize, op: Op, root: i32) Error!void {
        const t = datatype(T);
        return check(raw.collective(kind, address(out), n, t, address(in), n, t, @intFromEnum(op), root, self.handle, null));
    }
};

/// A pattern of numbers and gaps, for `File.setView`.
pub const Datatype = struct {
    handle: i32 = 0,
    element: i32,

    /// Returns `count` blocks of `length` numbers, whose starts are `stride` apart.
    pub fn vector(comptime T: type, count: i64, length: i64, stride: i64) Error!Datatype {
        return create(datatype(T), c.combiner_vector, &.{ count, length, stride });
    }

    /// Returns a box within an array of `n` dimensions that is stored row by row.
    pub fn subarray(comptime T: type, comptime n: usize, sizes: [n]i64, subsizes: [n]i64, starts: [n]i64) Error!Datatype {
        return create(datatype(T), c.combiner_subarray, &([_]i64{n} ++ sizes ++ subsizes ++ starts ++ [_]i64{c.order_c}));
    }

    fn create(element: i32, combiner: i32, args: []const i64) Error!Datatype {
        var made: Datatype = .{ .element = element };
        try check(raw.typeCreate(combiner, args, &.{element}, &made.handle));
        try check(raw.typeCommit(made.handle));
        return made;
    }

    /// Frees the handle. A view that uses it is not affected.
    pub fn free(self: Datatype) void {
        _ = raw.typeFree(self.handle);
    }
};

/// A file that the ranks of a communicator share. Offsets are in bytes or, once it has a view, in the
/// view's numbers. All but `size`, `readAt` and `writeAt` are collective.
pub const File = struct {
    handle: i32 = c.file_null,

    /// How a file is opened.
    pub const Mode = struct {
        access: enum(i32) { read = c.mode_read_only, write = c.mode_write_only, read_write = c.mode_read_write } = .read,
        create: bool = false,
        exclusive: bool = false,
    };

    /// Opens a file in a granted folder.
    pub fn open(comm: Comm, path: []const u8, mode: Mode) Error!File {
        var bits = @intFromEnum(mode.access);
        if (mode.create) bits |= c.mode_create;
        if (mode.exclusive) bits |= c.mode_exclusive;
        var file: File = .{};
        try check(raw.fileOpen(comm.handle, path, bits, c.info_null, &file.handle));
        return file;
    }

    /// Closes the file.
    pub fn close(self: File) Error!void {
        return check(raw.fileClose(self.handle));
    }

    /// Waits until what was written is on the device.
    pub fn sync(self: File) Error!void {
        return check(raw.fileSync(self.handle));
    }

    /// Returns the size in bytes.
    pub fn size(self: File) Error!i64 {
        var bytes: i64 = 0;
        try check(raw.fileGet(self.handle, c.file_size, 0, &bytes));
        return bytes;
    }

    /// Cuts or extends the file.
    pub fn setSize(self: File, bytes: i64) Error!void {
        return check(raw.fileSetSize(self.handle, bytes));
    }

    /// Has this rank see only the numbers of the pattern, which repeats from the byte `start` on.
    pub fn setView(self: File, start: i64, pattern: Datatype) Error!void {
        return check(raw.fileSetView(self.handle, start, pattern.element, pattern.handle, "native", c.info_null));
    }

    /// Reads by itself, and returns how many numbers there were.
    pub fn readAt(self: File, comptime T: type, offset: i64, data: []T) Error!usize {
        return self.transfer(0, T, offset, data);
    }

    /// Reads together with the other ranks, and returns how many numbers there were.
    pub fn readAtAll(self: File, comptime T: type, offset: i64, data: []T) Error!usize {
        return self.transfer(c.file_collective, T, offset, data);
    }

    /// Writes by itself.
    pub fn writeAt(self: File, comptime T: type, offset: i64, data: []const T) Error!void {
        _ = try self.transfer(c.file_write, T, offset, data);
    }

    /// Writes together with the other ranks.
    pub fn writeAtAll(self: File, comptime T: type, offset: i64, data: []const T) Error!void {
        _ = try self.transfer(c.file_write | c.file_collective, T, offset, data);
    }

    fn transfer(self: File, how: i32, comptime T: type, offset: i64, data: []const T) Error!usize {
        var status: Status = .{};
        try check(raw.fileTransfer(self.handle, how | c.file_at, offset, address(data), data.len, datatype(T), &status.words, null));
        return status.count(T);
    }
};
