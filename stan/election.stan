// Linzer's dynamic forecast (JASA 108, 2013), on the logit of the Democratic share of the two-party vote:
//
//   election day   opinion(0)                  ~ MVN(prior_mean, prior covariance)
//   reverse walk   opinion(d + 1) | opinion(d) ~ MVN(opinion(d), walk covariance)
//   poll           expected logit share        = offset + opinion in its place on its day + effects
//
// Polls do not identify opinion separately from their shared bias, so "opinion" here is the sum of the two,
// and its prior covariance is the sum of theirs. The caller separates them afterwards, in closed form.
//
// The walk covariance is a few common factors plus a diagonal, so the walk is a weighted sum of independent
// scalar walks: one for each factor (Linzer's national delta is one) and one for each unit. Each takes one
// step between consecutive days on which it was polled. A "cell" is a place on a day when it was polled.
//
// Sparse matrices are compressed sparse rows: NAME_values, NAME_columns and NAME_starts. The model block uses
// only operations with a struct-of-arrays gradient, which halves its cost. `append_row` is not one of them:
// check any change with `stanc --O1 --debug-mem-patterns`.
functions {
  #include functions/linear.stan
  #include functions/polls.stan
  #include functions/walk.stan
}
data {
  // Election day
  int<lower=1> n_units;
  int<lower=1> n_places;                          // the units, and aggregates of them such as the nation
  vector[n_units] prior_mean;
  matrix[n_units, n_units] prior_root;            // Cholesky factor of the prior covariance
  matrix[n_places, n_units] loadings;             // each place as a weighted sum of units

  // The reverse walk
  int<lower=0> n_steps;
  vector<lower=0>[n_steps] step_sd;               // the square root of the time that each step spans
  array[n_steps] int<lower=1, upper=n_steps> first_step;  // the first step of the same walk
  // A poll of an aggregate also observes each unit's walk between its steps. There the cell weights
  // interpolate, and the Brownian bridges around the interpolation are summed into one correlated term.
  int<lower=0> n_aggregate_cells;
  int<lower=0> n_bridges;
  matrix[n_aggregate_cells, n_bridges] bridge_root;  // a square root of that term's covariance
  int<lower=1> n_cells;
  int<lower=1> n_cell_values;                     // sparse: cells by (places, walk positions, bridge terms)
  vector[n_cell_values] cell_values;
  array[n_cell_values] int<lower=1, upper=n_places + n_steps + n_aggregate_cells> cell_columns;
  array[n_cells + 1] int<lower=1, upper=n_cell_values + 1> cell_starts;

  // Effects that polls share: house, mode, population, sponsor, candidate and others
  int<lower=0> n_effects;
  vector<lower=0>[n_effects] effect_sd;

  // A poll's expected value is offset + X * predictor, where the predictor is the cells and the effects.
  // Polls with a normal likelihood, of precision W, enter through their sufficient statistics.
  vector[n_cells + n_effects] score;              // X' W (logit share - offset)
  int<lower=0> n_information_values;              // sparse: X' W X, with its upper triangle added to the lower
  vector[n_information_values] information_values;
  array[n_information_values] int<lower=1, upper=n_cells + n_effects> information_columns;
  array[n_cells + n_effects + 1] int<lower=1, upper=n_information_values + 1> information_starts;

  // Polls with a binomial likelihood
  int<lower=0> n_binomial;
  vector[n_binomial] binomial_offset;
  int<lower=0> n_design_values;                   // sparse: their rows of X
  vector[n_design_values] design_values;
  array[n_design_values] int<lower=1, upper=n_cells + n_effects> design_columns;
  array[n_binomial + 1] int<lower=1, upper=n_design_values + 1> design_starts;
  array[n_binomial] int<lower=0> successes;       // respondents naming the Democrat
  array[n_binomial] int<lower=1> trials;          // respondents naming either major party
  vector<lower=0, upper=1>[n_binomial] truth_probability;

  // A fixed linear change of variables (see rescale_subspace). It affects speed, never the posterior.
  int<lower=1> n_directions;
  array[n_units + n_steps + n_bridges + n_effects] int<lower=1, upper=n_directions> direction;
  vector[n_units + n_steps + n_bridges + n_effects] direction_weight;
  array[n_directions + 1] int<lower=1, upper=n_units + n_steps + n_bridges + n_effects + 1> direction_starts;
  matrix[n_directions, n_directions] correction;
}
transformed data {
  int n_shocks = n_units + n_steps + n_bridges + n_effects;
  int n_states = n_places + n_steps + n_aggregate_cells;
  array[n_shocks] int elements = linspaced_int_array(n_shocks, 1, n_shocks);
}
parameters {
  vector[n_shocks] raw;
}
model {
  // Every unknown as a standard normal shock: election day's, the steps, the bridges, the effects.
  vector[n_shocks] shock = rescale_subspace(raw, direction, direction_weight, elements, direction_starts,
                                            correction);
  target += -0.5 * dot_self(shock);

  // The correlated prior for election day, and the reverse walk
  vector[n_states] state;
  state[1 : n_places] = loadings * (prior_mean + prior_root * head(shock, n_units));
  vector[n_steps] steps = step_sd .* shock[n_units + 1 : n_units + n_steps];
  state[n_places + 1 : n_places + n_steps] = accumulate_walks(steps, first_step);
  state[n_places + n_steps + 1 : n_states] = bridge_root * shock[n_units + n_steps + 1 : n_shocks - n_effects];

  // The polls
  vector[n_cells + n_effects] predictor;
  predictor[1 : n_cells] = multiply_sparse(cell_values, cell_columns, cell_starts, state);
  predictor[n_cells + 1 : n_cells + n_effects] = effect_sd .* tail(shock, n_effects);
  if (n_information_values > 0) {
    // Up to a constant, this is logit_share ~ normal(offset + X * predictor, poll_sd).
    target += dot_product(score, predictor)
              - 0.5 * dot_product(predictor, multiply_sparse(information_values, information_columns,
                                                             information_starts, predictor));
  }
  if (n_binomial > 0) {
    vector[n_binomial] expected = binomial_offset
                                  + multiply_sparse(design_values, design_columns, design_starts, predictor);
    successes ~ binomial(trials, compute_response_probability(expected, truth_probability));
  }
}
generated quantities {
  vector[n_units] election_day;
  vector[n_effects] effect;
  {
    vector[n_shocks] shock = rescale_subspace(raw, direction, direction_weight, elements, direction_starts,
                                              correction);
    election_day = prior_mean + prior_root * head(shock, n_units);
    effect = effect_sd .* tail(shock, n_effects);
  }
}
