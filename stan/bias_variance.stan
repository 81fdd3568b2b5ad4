// Polling error as election-level bias plus excess variance.
// Shirani-Mehr, Rothschild, Goel and Gelman, "Disentangling Bias and Variance in Election Polls" (2018).
// Shares are of the two-party vote.
functions {
  /**
   * Map `raw` to values that have a normal prior, so that its posterior is about standard normal at any `prior_sd`.
   *
   * This is a change of variables, so the approximation affects speed, never the posterior.
   *
   * @param score, information the log likelihood of a value x is about score * x - information * x^2 / 2
   */
  vector shift_and_scale_jacobian(vector raw, vector prior_mean, real prior_sd, vector score, vector information) {
    vector[rows(raw)] posterior_sd = inv_sqrt(inv_square(prior_sd) + information);
    jacobian += sum(log(posterior_sd));
    return prior_mean + posterior_sd .* (raw + posterior_sd .* (score - information .* prior_mean));
  }

  /** Sum the polls' `values` within each election. */
  vector sum_by_election(vector values, array[] int election, int n_elections) {
    vector[n_elections] total = rep_vector(0, n_elections);
    for (i in 1:rows(values)) total[election[i]] += values[i];
    return total;
  }
}
data {
  int<lower=1> n_elections;
  int<lower=1> n_polls;
  vector<lower=0, upper=1>[n_elections] result;              // the share on election day
  array[n_polls] int<lower=1, upper=n_elections> election;   // each poll's election
  vector<lower=0, upper=1>[n_polls] share;                   // the poll's two-party share
  vector<lower=1>[n_polls] respondents;                      // respondents naming either major party
  vector<lower=0>[n_polls] months_out;                       // from the last field day, in units of 30 days
}
transformed data {
  // The paper's priors are far wider than its posteriors. Sampling in these units starts chains near them.
  real logit_unit = 0.05;
  real variance_unit = 1e-4;
  vector[n_polls] inverse_size = inv(respondents);
  vector[n_elections] poll_count = sum_by_election(rep_vector(1, n_polls), election, n_elections);
  vector[n_elections] mean_months = sum_by_election(months_out, election, n_elections) ./ poll_count;
  vector[n_polls] centred_months = months_out - mean_months[election];

  // A linear regression of each election's polls on time, from which the likelihood is approximated.
  vector[n_elections] mean_share = sum_by_election(share, election, n_elections) ./ poll_count;
  vector[n_elections] slope = mean_share .* (1 - mean_share);  // of the share, per logit
  vector[n_elections] sampling_variance = slope .* sum_by_election(inverse_size, election, n_elections) ./ poll_count;
  vector[n_elections] months_squared = sum_by_election(square(centred_months), election, n_elections);
  vector[n_elections] months_by_logit = sum_by_election(centred_months .* share, election, n_elections) ./ slope;
  vector[n_elections] logit_mean_share = logit(mean_share);
  vector[n_elections] logit_result = logit(result);
}
parameters {
  real bias_mean;
  real drift_mean;
  real<lower=0> bias_scale;
  real<lower=0> drift_scale;
  real<lower=0> excess_scale;
  vector[n_elections] level_raw;
  vector[n_elections] drift_raw;
  vector[n_elections] excess_raw;
}
transformed parameters {
  vector[n_elections] excess_variance;  // the paper's tau squared
  vector[n_elections] drift;            // beta: the change in a poll's expected logit share for each month before
  vector[n_elections] level;            // its expected logit share at mean_months: logit(result) + alpha + beta * t
  {
    // Softplus keeps the variance positive. With exp, its prior's tail is steep enough to cause divergences.
    vector[n_elections] softplus = log1p_exp(excess_raw);
    excess_variance = variance_unit * excess_scale * softplus;
    jacobian += sum(excess_raw - softplus) + n_elections * log(excess_scale);

    vector[n_elections] precision = square(slope) ./ (sampling_variance + excess_variance);  // of one poll's logit
    vector[n_elections] information = precision .* poll_count;
    drift = shift_and_scale_jacobian(drift_raw, rep_vector(logit_unit * drift_mean, n_elections),
                                     logit_unit * drift_scale, precision .* months_by_logit,
                                     precision .* months_squared);
    level = shift_and_scale_jacobian(level_raw, logit_result + logit_unit * bias_mean + drift .* mean_months,
                                     logit_unit * bias_scale, information .* logit_mean_share, information);
  }
}
model {
  [bias_mean, drift_mean, bias_scale, drift_scale] ~ normal(0, 0.2 / logit_unit);
  excess_scale ~ normal(0, 0.05 / variance_unit);
  // The left side is alpha, the bias on election day in logits. It is a shift of `level`, so it needs no Jacobian.
  level - drift .* mean_months - logit_result ~ normal(logit_unit * bias_mean, logit_unit * bias_scale);
  drift ~ normal(logit_unit * drift_mean, logit_unit * drift_scale);
  excess_variance ~ normal(0, variance_unit * excess_scale);  // on the variance, not the standard deviation

  vector[n_polls] expected = inv_logit(level[election] + drift[election] .* centred_months);
  share ~ normal(expected, sqrt(expected .* (1 - expected) .* inverse_size + excess_variance[election]));
}
generated quantities {
  vector[n_elections] bias;     // averaged over the election's polls
  vector[n_elections] poll_sd;  // likewise
  vector[n_elections] election_day_bias = inv_logit(level - drift .* mean_months) - result;
  {
    vector[n_polls] expected = inv_logit(level[election] + drift[election] .* centred_months);
    vector[n_polls] poll_variance = expected .* (1 - expected) .* inverse_size + excess_variance[election];
    bias = sum_by_election(expected, election, n_elections) ./ poll_count - result;
    poll_sd = sum_by_election(sqrt(poll_variance), election, n_elections) ./ poll_count;
  }
}
