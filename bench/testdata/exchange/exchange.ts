import * as wrun from "wrun";

wrun.component("exchange", "1.0.0");
const words = wrun.param<i32>("words", 1, "how many numbers");
const rounds = wrun.param<i32>("rounds", 1, "how often");

wrun.onStep((): wrun.Step => {
  const other = 1 - wrun.world.rank;
  const out = new Int32Array(words.value);
  const got = new Int32Array(words.value);
  for (let round = 0; round < rounds.value; round++) {
    out[0] = round;
    wrun.world.sendrecv(out, other, got, other, 0);
    wrun.world.allreduce(got, out, wrun.Op.Sum);
  }
  assert(out[0] == 2 * (rounds.value - 1));
  return wrun.Step.Done;
});
