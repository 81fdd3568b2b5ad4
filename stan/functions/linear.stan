/**
 * Multiply a sparse matrix, which has at least one row and one column, by a vector.
 *
 * @param values, columns, row_starts the matrix in compressed sparse rows, with 1-based indices
 */
vector multiply_sparse(data vector values, data array[] int columns, data array[] int row_starts, vector x) {
  return csr_matrix_times_vector(size(row_starts) - 1, rows(x), values, columns, row_starts, x);
}

/**
 * Rescale a vector within a subspace, and leave it unchanged otherwise: x + B * correction * B' * x.
 *
 * Each column of B is nonzero on a block of adjacent elements of x, and the blocks do not overlap.
 *
 * @param direction for each element, its column of B
 * @param weight its entry in that column; zero for an element outside the subspace
 * @param elements, starts the element indices in order, and the index at which each column starts
 * @param correction what is added to the identity, in the coordinates of B
 */
vector rescale_subspace(vector x, data array[] int direction, data vector weight, data array[] int elements,
                        data array[] int starts, data matrix correction) {
  vector[rows(correction)] change = correction * multiply_sparse(weight, elements, starts, x);
  return x + weight .* change[direction];
}
