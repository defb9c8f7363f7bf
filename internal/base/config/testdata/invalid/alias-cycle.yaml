targets: &loop [*loop, *loop]
