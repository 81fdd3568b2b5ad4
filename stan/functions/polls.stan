/**
 * Compute the probability that a respondent's answer names the Democrat.
 *
 * Under randomized response, a respondent who was not told to answer truthfully answers by a fair coin.
 *
 * @param logit_share the Democratic share in the population that each poll samples
 * @param truth_probability the probability of being told to answer truthfully; 1 for a direct question
 */
vector compute_response_probability(vector logit_share, data vector truth_probability) {
  return truth_probability .* inv_logit(logit_share) + (1 - truth_probability) / 2;
}
