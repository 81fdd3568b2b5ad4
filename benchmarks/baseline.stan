// The same model as stan/election.stan, as it is usually written: a dense, non-centred daily walk over all
// units, a shared bias of its own, and a noise parameter for each poll. Normal polls only.
data {
  int<lower=1> n_units;
  int<lower=1> n_places;
  int<lower=1> n_days;                            // election day is day 1, and the first poll's is the last
  int<lower=1> n_polls;
  int<lower=1> n_effects;
  vector[n_units] prior_mean;
  matrix[n_units, n_units] prior_root;            // Cholesky factors of the three covariances
  matrix[n_units, n_units] bias_root;
  matrix[n_units, n_units] walk_root;
  vector[n_days - 1] step_sd;                     // the scale of each daily step
  matrix[n_places - n_units, n_units] aggregate_loadings; // the loadings of Maine, Nebraska and the nation
  array[n_polls] int<lower=1, upper=n_places> place;  // the free units, then the aggregates
  array[n_polls] int<lower=1, upper=n_days> day;
  vector[n_polls] poll_offset;
  vector[n_polls] logit_share;
  vector<lower=0>[n_polls] sampling_sd;
  real<lower=0> noise_sd;
  vector<lower=0>[n_effects] effect_sd;
  int<lower=1> n_design_values;                   // sparse, polls by effects
  vector[n_design_values] design_values;
  array[n_design_values] int design_columns;
  array[n_polls + 1] int design_starts;
}
parameters {
  vector[n_units] raw_end;
  vector[n_units] raw_bias;
  matrix[n_units, n_days - 1] raw_steps;
  vector[n_effects] raw_effect;
  vector[n_polls] raw_noise;
}
model {
  matrix[n_units, n_days - 1] steps = walk_root * raw_steps;
  matrix[n_units, n_days] opinion;
  opinion[:, 1] = prior_mean + prior_root * raw_end + bias_root * raw_bias;
  for (d in 2:n_days) {
    opinion[:, d] = opinion[:, d - 1] + step_sd[d - 1] * steps[:, d - 1];
  }
  matrix[n_places - n_units, n_days] aggregate_opinion = aggregate_loadings * opinion;
  vector[n_polls] expected = poll_offset + noise_sd * raw_noise
                             + csr_matrix_times_vector(n_polls, n_effects, design_values, design_columns,
                                                       design_starts, effect_sd .* raw_effect);
  for (i in 1:n_polls) {
    expected[i] += place[i] <= n_units ? opinion[place[i], day[i]] : aggregate_opinion[place[i] - n_units, day[i]];
  }

  raw_end ~ std_normal();
  raw_bias ~ std_normal();
  to_vector(raw_steps) ~ std_normal();
  raw_effect ~ std_normal();
  raw_noise ~ std_normal();
  logit_share ~ normal(expected, sampling_sd);
}
generated quantities {
  vector[n_units] election_day = prior_mean + prior_root * raw_end + bias_root * raw_bias;
}
