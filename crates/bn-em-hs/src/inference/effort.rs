//! How much work each kind of answer gets.

/// No answer to a query rests on a smaller effective sample.
pub(super) const SOUND_SIZE: f64 = 30.0;

/// How hard to try. Work is counted in blocks of components that are scored, not by a clock, so that
/// answers are the same everywhere. One block takes about ten nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The most cells in all the tables of an elimination.
    pub(super) max_cells: usize,
    /// Whether numbers may be solved for exactly, which gives their marginals alone.
    pub(super) is_marginal: bool,
    /// At how many points a lone missing number's density is found; 0 to sample it instead.
    pub(super) points: usize,
    /// How many particles importance sampling starts with.
    pub(super) particles: usize,
    pub(super) max_particles: usize,
    /// The effective sample size that it aims at.
    pub(super) sound_size: f64,
    /// And the least that it accepts, once it may do no more.
    pub(super) least_size: f64,
    pub(super) max_work: usize,
    /// What tempering may do after that.
    pub(super) tempering_work: usize,
}

impl Effort {
    pub(super) const QUERY: Self = Self {
        max_cells: 1 << 24,
        is_marginal: true,
        points: 0,
        particles: 10_000,
        max_particles: 40_000,
        sound_size: 1000.0,
        least_size: 1000.0,
        max_work: usize::MAX,
        tempering_work: 200_000_000,
    };
    pub(super) const DRAWS: Self = Self { is_marginal: false, ..Self::QUERY };
    /// For one row of many.
    pub(super) const ROW: Self = Self {
        max_cells: 1 << 19,
        is_marginal: true,
        points: 0,
        particles: 128,
        max_particles: 16_000,
        sound_size: SOUND_SIZE,
        least_size: 4.0,
        max_work: 400_000,
        tempering_work: 0,
    };
    /// The ends of an interval need more particles than a mean.
    pub(super) const TARGET: Self =
        Self { points: 72, particles: 256, sound_size: 100.0, ..Self::ROW };
    /// A mean needs fewer: these add about a hundredth to its error.
    pub(super) const FILL: Self = Self { points: 48, particles: 48, sound_size: 12.0, ..Self::ROW };

    /// For each of so many groups of a row.
    pub(super) fn shared(self, groups: usize) -> Self {
        Self { max_work: self.max_work / groups, ..self }
    }
}
