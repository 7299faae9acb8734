# L1-penalised logistic regression on a weighted table with few columns.
#
# Proximal Newton: each step minimises the loss's quadratic model plus the penalty exactly, with an
# active set and Cholesky solves, and then backtracks on the true objective. Votes are so strongly
# correlated that coordinate descent would crawl.


@cython.final
cdef class LogisticProblem:
    cdef Py_ssize_t rows, size
    cdef const double[:, ::1] x
    cdef const double[::1] positive, negative
    cdef double[::1] penalty, chance, gradient, slope, sign, step, trial, target
    cdef double[:, ::1] hessian, factor
    cdef Py_ssize_t[::1] active

    cdef double loss(self, const double* w) noexcept nogil:
        """Also leaves each row's predicted chance."""
        cdef double total = 0, margin, odds
        cdef Py_ssize_t i, j
        for i in range(self.rows):
            margin = 0
            for j in range(self.size):
                margin += self.x[i, j] * w[j]
            odds = exp(-fabs(margin))
            self.chance[i] = (1 if margin > 0 else odds) / (1 + odds)
            total += (self.positive[i] + self.negative[i]) * log1p(odds)
            total += fabs(margin) * (self.negative[i] if margin > 0 else self.positive[i])
        return total

    cdef double cost(self, const double* w) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(self.size):
            total += self.penalty[j] * fabs(w[j])
        return total

    cdef void differentiate(self) noexcept nogil:
        """The Hessian's lower half takes four rows at a time, which saves most of its loads and stores."""
        cdef Py_ssize_t start = 0, i, j, k, r, size = self.size
        cdef double count, residual, a, b, c, d
        cdef double curvature[4]
        cdef const double* row[4]
        cdef double* line
        self.gradient[:] = 0
        self.hessian[:, :] = 0
        while start < self.rows:
            for r in range(4):
                i = min(start + r, self.rows - 1)
                row[r], curvature[r] = &self.x[i, 0], 0
                if i == start + r:
                    count = self.positive[i] + self.negative[i]
                    residual = count * self.chance[i] - self.positive[i]
                    curvature[r] = count * self.chance[i] * (1 - self.chance[i])
                    for j in range(size):
                        self.gradient[j] += residual * row[r][j]
            for j in range(size):
                a, b = curvature[0] * row[0][j], curvature[1] * row[1][j]
                c, d = curvature[2] * row[2][j], curvature[3] * row[3][j]
                line = &self.hessian[j, 0]
                for k in range(min(j // 8 * 8 + 8, size)):  # whole vectors
                    line[k] += (a * row[0][k] + b * row[1][k]) + (c * row[2][k] + d * row[3][k])
            start += 4
        for j in range(size):
            for k in range(j):
                self.hessian[k, j] = self.hessian[j, k]
            self.hessian[j, j] += 1e-10 * self.hessian[j, j] + 1e-12  # columns may be equal

    cdef double violation(self, const double* w) noexcept nogil:
        """How far the optimality conditions are from holding, relative to the penalty."""
        cdef double worst = 0, gap
        cdef Py_ssize_t j
        for j in range(self.size):
            if w[j] == 0:
                gap = fabs(self.gradient[j]) - self.penalty[j]
            else:
                gap = fabs(self.gradient[j] + (self.penalty[j] if w[j] > 0 else -self.penalty[j]))
            worst = max(worst, gap / self.penalty[j])
        return worst

    cdef void newton_step(self, Py_ssize_t n) noexcept nogil:
        """Solve for the step of the n active weights, with their signs held."""
        cdef Py_ssize_t a, b, c, j
        cdef double rest
        for a in range(n):
            j = self.active[a]
            for b in range(a + 1):
                rest = self.hessian[j, self.active[b]]
                for c in range(b):
                    rest -= self.factor[a, c] * self.factor[b, c]
                self.factor[a, b] = rest / self.factor[b, b] if b < a else sqrt(max(rest, 1e-12))
            rest = -self.slope[j] - self.sign[j] * self.penalty[j]
            for b in range(a):
                rest -= self.factor[a, b] * self.step[b]
            self.step[a] = rest / self.factor[a, a]
        for a in range(n - 1, -1, -1):
            for b in range(a + 1, n):
                self.step[a] -= self.factor[b, a] * self.step[b]
            self.step[a] /= self.factor[a, a]

    cdef void minimise_model(self, const double* w) noexcept nogil:
        """Put the minimum of the quadratic model around w in `target`."""
        cdef Py_ssize_t _, a, j, k, n, blocker, entering
        cdef double length, worst
        for j in range(self.size):
            self.target[j], self.slope[j], self.sign[j] = w[j], self.gradient[j], (w[j] > 0) - (w[j] < 0)
        for _ in range(10 * self.size):
            n = 0
            for j in range(self.size):
                self.active[n] = j
                n += self.sign[j] != 0
            self.newton_step(n)
            length, blocker = 1, -1
            for a in range(n):
                j = self.active[a]
                if self.sign[j] * (self.target[j] + length * self.step[a]) < 0:
                    length, blocker = -self.target[j] / self.step[a], j
            for a in range(n):
                self.target[self.active[a]] += length * self.step[a]
                for k in range(self.size):
                    self.slope[k] += length * self.step[a] * self.hessian[self.active[a], k]
            if blocker >= 0:
                self.target[blocker] = self.sign[blocker] = 0
                continue
            worst, entering = 1 + 1e-7, -1
            for j in range(self.size):
                if self.sign[j] == 0 and fabs(self.slope[j]) > worst * self.penalty[j]:
                    worst, entering = fabs(self.slope[j]) / self.penalty[j], j
            if entering < 0:
                return
            self.sign[entering] = -1 if self.slope[entering] > 0 else 1

    cdef double solve(self, double* w, double* loss, double tolerance) noexcept nogil:
        """Improve w, at which `loss` and the derivatives are current and stay so."""
        cdef double before, promised, length
        cdef Py_ssize_t _, j
        for _ in range(100):
            if self.violation(w) <= tolerance:
                break
            self.minimise_model(w)
            before, promised = loss[0] + self.cost(w), self.cost(&self.target[0]) - self.cost(w)
            for j in range(self.size):
                promised += self.gradient[j] * (self.target[j] - w[j])
            if promised > -1e-13 * before:  # no gain that rounding would not hide
                break
            length = 1
            while True:
                for j in range(self.size):
                    self.trial[j] = w[j] + length * (self.target[j] - w[j])
                loss[0] = self.loss(&self.trial[0])
                if loss[0] + self.cost(&self.trial[0]) <= before + 0.01 * length * promised or length < 1e-18:
                    break
                length /= 2
            memcpy(w, &self.trial[0], 8 * self.size)
            self.differentiate()
        return self.violation(w)


def logistic_path(const double[:, ::1] x, const double[::1] positive, const double[::1] negative,
                  const double[:, ::1] penalties, const double[::1] start, double tolerance):
    """For each row of `penalties`, minimise the summed logistic loss of x w plus penalties . |w|.

    Row i of x stands for positive[i] positive and negative[i] negative examples. Each fit starts
    from the last. Returns the weights, and the optimality gaps as shares of the penalty.
    """
    cdef LogisticProblem problem = LogisticProblem()
    cdef Py_ssize_t size = x.shape[1], fit
    problem.x, problem.positive, problem.negative = x, positive, negative
    problem.rows, problem.size, problem.chance = x.shape[0], size, np.empty(x.shape[0])
    cdef double[:, ::1] vectors = np.empty((8 + 2 * size, size))
    problem.penalty, problem.gradient, problem.slope = vectors[0], vectors[1], vectors[2]
    problem.sign, problem.step, problem.trial, problem.target = vectors[3], vectors[4], vectors[5], vectors[6]
    problem.hessian, problem.factor = vectors[8 : 8 + size], vectors[8 + size :]
    problem.active = np.empty(size + 1, np.intp)
    results = np.empty((penalties.shape[0], size)), np.empty(penalties.shape[0])
    cdef double[:, ::1] path = results[0]
    cdef double[::1] gaps = results[1], w = vectors[7]
    cdef double loss
    with nogil:
        memcpy(&w[0], &start[0], 8 * size)
        loss = problem.loss(&w[0])
        problem.differentiate()
        for fit in range(penalties.shape[0]):
            memcpy(&problem.penalty[0], &penalties[fit, 0], 8 * size)
            gaps[fit] = problem.solve(&w[0], &loss, tolerance)
            memcpy(&path[fit, 0], &w[0], 8 * size)
    return results
