// Each state's swing since the last election, under three models of its polls: no bias (the baseline), and
// the previous election's weighting deficiency (WDC) or data defect correlation (DDC*).
// Isakov and Kuriwaki, "Towards Principled Unskewing" (2020). The three models share no parameter.
functions {
  /** Sum each poll's intercept + state effect + pollster effect. `prior` has the means, then the sds. */
  vector sum_effects(vector z, data matrix prior, data array[] int state_row, data array[] int pollster_row) {
    vector[rows(z)] effects = prior[:, 1] + prior[:, 2] .* z;
    return effects[1] + effects[state_row] + effects[pollster_row];
  }

  /**
   * Return a square root of the approximate posterior covariance of the mean swing, the swings and the locations' z.
   *
   * Polls barely separate a swing from a bias, so these are highly correlated. Sampling them through this root
   * affects speed, never the posterior.
   *
   * @param swing_sd about the prior sd of the mean swing, and of each swing around it
   * @param slope each poll's error for one unit of location
   * @param error_sd about each poll's sd
   */
  matrix compute_posterior_root(int n_states, real swing_sd, vector location_sd, vector slope, vector error_sd,
                                array[] int state_row, array[] int pollster_row) {
    int n_swings = 1 + n_states;
    int n = n_swings + rows(location_sd);
    matrix[n, n] precision = identity_matrix(n);
    matrix[n_swings, n_swings] deviations = identity_matrix(n_swings);
    deviations[2:, 1] = rep_vector(-1, n_states);
    precision[:n_swings, :n_swings] = crossprod(deviations / swing_sd);
    for (i in 1:rows(slope)) {
      array[3] int effect = {1, state_row[i], pollster_row[i]};
      array[4] int index = {state_row[i], n_swings + effect[1], n_swings + effect[2], n_swings + effect[3]};
      vector[4] coefficient = append_row(1, slope[i] * location_sd[effect]) / error_sd[i];
      precision[index, index] = precision[index, index] + coefficient * coefficient';
    }
    return cholesky_decompose(inverse_spd(precision));
  }
}
data {
  int<lower=1> n_states;
  int<lower=1> n_pollsters;
  int<lower=1> n_polls;
  array[n_polls] int<lower=1, upper=n_states> state;
  array[n_polls] int<lower=1, upper=n_pollsters> pollster;
  vector[n_polls] change;                         // the poll's share minus the state's previous result
  vector<lower=1>[n_polls] respondents;
  vector<lower=0>[n_polls] wdc_factor;            // the poll's error for one unit of WDC
  vector<lower=0>[n_polls] ddc_factor;            // the poll's error when DDC* is at its bound
  // Priors for the effects, in the order that defect_past.stan gives them.
  matrix[1 + n_states + n_pollsters, 2] wdc_location;
  matrix[1 + n_states + n_pollsters, 2] wdc_spread;
  matrix[1 + n_states + n_pollsters, 2] ddc_location;
  matrix[1 + n_states + n_pollsters, 2] ddc_spread;
}
transformed data {
  int n_effects = 1 + n_states + n_pollsters;
  array[n_polls] int state_row;
  array[n_polls] int pollster_row;
  vector[n_polls] baseline_scale = 0.5 * inv_sqrt(respondents);
  // DDC* is bounded, so every poll bounds its state's swing.
  vector[n_states] min_swing = rep_vector(-1, n_states);
  vector[n_states] max_swing = rep_vector(1, n_states);
  for (i in 1:n_polls) {
    state_row[i] = 1 + state[i];
    pollster_row[i] = 1 + n_states + pollster[i];
    min_swing[state[i]] = fmax(min_swing[state[i]], change[i] - ddc_factor[i]);
    max_swing[state[i]] = fmin(max_swing[state[i]], change[i] + ddc_factor[i]);
  }
  vector[n_states] swing_midpoint = (min_swing + max_swing) / 2;
  vector[n_states] swing_radius = (max_swing - min_swing) / 2;

  // The change of variables, with every scale at the centre of its prior.
  real swing_scale = 0.03;
  vector[n_polls] typical_wdc_sd = exp(sum_effects(zeros_vector(n_effects), wdc_spread, state_row, pollster_row));
  vector[n_polls] typical_concentration
      = exp(sum_effects(zeros_vector(n_effects), ddc_spread, state_row, pollster_row));
  int n_joint = 1 + n_states + n_effects;
  matrix[n_joint, n_joint] wdc_root = compute_posterior_root(
      n_states, swing_scale, wdc_location[:, 2], wdc_factor, wdc_factor .* typical_wdc_sd, state_row, pollster_row);
  matrix[n_joint, n_joint] ddc_root = compute_posterior_root(
      n_states, swing_scale, ddc_location[:, 2], ddc_factor / 2, ddc_factor ./ sqrt(1 + typical_concentration),
      state_row, pollster_row);
}
parameters {
  vector<offset=log(0.1) - 1.2, multiplier=0.3>[3] log_swing_sd;  // of the baseline, WDC, DDC*
  real<multiplier=0.01> baseline_mean;
  vector<multiplier=0.005>[n_states] baseline_swing;
  vector[n_joint] wdc_raw;
  vector[n_joint] ddc_raw;
  vector[n_effects] wdc_spread_z;
  vector[n_effects] ddc_spread_z;
}
transformed parameters {
  // The mean swing, each state's swing, then the locations' z.
  vector[n_joint] wdc = wdc_root * wdc_raw;
  vector[n_joint] ddc = ddc_root * ddc_raw;
  vector[n_states] wdc_swing = wdc[2 : 1 + n_states];
  // Between its bounds, with a slope of 1 midway.
  vector[n_states] ddc_swing
      = lower_upper_bound_jacobian(2 * (ddc[2 : 1 + n_states] - swing_midpoint) ./ swing_radius, min_swing, max_swing);
}
model {
  vector[n_effects] wdc_location_z = tail(wdc, n_effects);
  vector[n_effects] ddc_location_z = tail(ddc, n_effects);
  wdc_location_z ~ std_normal();
  ddc_location_z ~ std_normal();
  wdc_spread_z ~ std_normal();
  ddc_spread_z ~ std_normal();
  vector[n_polls] wdc_mean = sum_effects(wdc_location_z, wdc_location, state_row, pollster_row);
  vector[n_polls] wdc_sd = exp(sum_effects(wdc_spread_z, wdc_spread, state_row, pollster_row));
  vector[n_polls] ddc_mean = inv_logit(sum_effects(ddc_location_z, ddc_location, state_row, pollster_row));
  vector[n_polls] ddc_concentration = exp(sum_effects(ddc_spread_z, ddc_spread, state_row, pollster_row));

  [baseline_mean, wdc[1], ddc[1]] ~ normal(0, 0.03);
  log_swing_sd ~ normal(log(0.1) - 1.2, 0.3);
  baseline_swing ~ normal(baseline_mean, exp(log_swing_sd[1]));
  wdc_swing ~ normal(wdc[1], exp(log_swing_sd[2]));
  ddc_swing ~ normal(ddc[1], exp(log_swing_sd[3]));

  change ~ double_exponential(baseline_swing[state], baseline_scale);
  change ~ normal(wdc_swing[state] + wdc_factor .* wdc_mean, wdc_factor .* wdc_sd);
  // Linear in the swing, so it needs no Jacobian.
  target += beta_proportion_lupdf(0.5 + 0.5 * (change - ddc_swing[state]) ./ ddc_factor
                                  | ddc_mean, ddc_concentration);
}
