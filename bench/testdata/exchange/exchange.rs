use wrun::mpi::{world, Op};

wrun::component!("exchange", "1.0.0", || {
    let (words, rounds) = (wrun::param("words", 1, "how many numbers"), wrun::param("rounds", 1, "how often"));
    wrun::on_step(move || {
        let (mut out, mut got) = (vec![0; words.get() as usize], vec![0; words.get() as usize]);
        let other = 1 - world().rank();
        for round in 0..rounds.get() {
            out[0] = round;
            world().sendrecv(&out, other, &mut got, other, 0)?;
            world().allreduce(&got, &mut out, Op::Sum)?;
        }
        assert_eq!(out[0], 2 * (rounds.get() - 1));
        Ok(wrun::Step::Done)
    });
});
