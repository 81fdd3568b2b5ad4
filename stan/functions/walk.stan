/**
 * Accumulate the steps of several concatenated reverse random walks. Each is zero on election day.
 *
 * Steps [1, 2, 10, 20]' with first {1, 1, 3, 3} are two walks, and give [1, 3, 10, 30]'.
 *
 * @param steps every walk's steps, those nearest election day first
 * @param first for each step, the index of the first step of its walk
 * @return its walk's position after each step
 */
vector accumulate_walks(vector steps, data array[] int first) {
  vector[rows(steps)] total = cumulative_sum(steps);
  vector[rows(steps)] preceding = total - steps;
  return total - preceding[first];
}
