// Runs the shared functions on given inputs. Its parameters are a standard normal for the runtime's tests.
functions {
  #include functions/linear.stan
  #include functions/polls.stan
  #include functions/walk.stan
}
data {
  int<lower=1> n_noise;
}
parameters {
  vector[n_noise] noise;
}
model {
  noise ~ std_normal();
}
generated quantities {
  vector[5] walks = accumulate_walks([1, 2, 10, -20, 5]', {1, 1, 3, 3, 5});
  vector[3] response_probability = compute_response_probability([log(3), log(3), 0]', [1, 0.6, 0.2]');
  vector[3] product = multiply_sparse([1, 2, 3]', {1, 2, 2}, {1, 3, 3, 4}, [10, 100]');
  vector[4] rescaled = rescale_subspace([1, 2, 3, 4]', {1, 1, 1, 2}, [0.6, 0.8, 0, 1]', {1, 2, 3, 4}, {1, 4, 5},
                                        [[-0.5, 0.1], [0.1, -0.25]]);
  matrix[2, 3] table = [[1, 2, 3], [4, 5, 6]];
  vector[0] empty;
}
