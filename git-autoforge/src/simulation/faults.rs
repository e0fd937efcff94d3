//! What goes wrong in one schedule, and when. All of it follows from the seed.

use fastrand::Rng;

/// Something that can happen between any two steps of a process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Disturbance {
    Crash,
    Signal,
    Person,
    TakeOver,
}

/// What becomes of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WriteFault {
    Answered,
    /// A 4xx.
    Refused,
    RateLimited,
    /// A 5xx, and nothing was done.
    Dropped,
    ReplyLost,
    /// No reply, and it is applied some time later.
    Late,
}

/// What becomes of an agent's or a command's run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Finishes,
    SupervisorDies,
    BreaksDown,
    /// It finishes, having changed the user's hooks.
    Tampers,
}

/// Each schedule gets only some kinds of trouble, at rates of its own, from some step on. An even
/// mix would end most schedules early, and hardly ever repeat one fault three times.
pub struct Faults {
    pub rng: Rng,
    /// How many troubles there have been.
    pub count: u32,
    most: u32,
    quiet_steps: u32,
    disturbances: (u32, Vec<Disturbance>),
    fates: (u32, Vec<WriteFault>),
    endings: (u32, Vec<Ending>),
    failures: (u32, Vec<()>),
}

fn some_of<T: Copy>(rng: &mut Rng, percents: &[u32], kinds: &[T]) -> (u32, Vec<T>) {
    (percents[rng.usize(..percents.len())], kinds.iter().copied().filter(|_| rng.bool()).collect())
}

impl Faults {
    /// `steps` is about how long an untroubled schedule is.
    pub fn new(mut rng: Rng, steps: u32) -> Self {
        use {Disturbance::*, Ending::*, WriteFault::*};
        Self {
            count: 0,
            most: rng.u32(1..16),
            quiet_steps: rng.u32(..steps * 5 / 4).saturating_sub(steps / 4),
            disturbances: some_of(
                &mut rng,
                &[2, 5, 15],
                &[Crash, Signal, Person, Person, TakeOver],
            ),
            fates: some_of(
                &mut rng,
                &[20, 50, 90],
                &[Refused, RateLimited, Dropped, ReplyLost, Late, Late],
            ),
            endings: some_of(&mut rng, &[30, 80], &[SupervisorDies, BreaksDown, Tampers]),
            failures: some_of(&mut rng, &[0, 2, 6], &[()]),
            rng,
        }
    }

    /// Nothing goes wrong, and nothing that is left to chance happens.
    pub fn none() -> Self {
        Self { most: 0, ..Self::new(Rng::with_seed(0), 1) }
    }

    pub fn are_off(&self) -> bool {
        self.most == 0
    }

    fn draw<T: Copy>(&mut self, kinds: fn(&Self) -> &(u32, Vec<T>)) -> Option<T> {
        let (percent, count) = (kinds(self).0, kinds(self).1.len());
        let is_calm = self.quiet_steps > 0 || self.count >= self.most;
        if is_calm || count == 0 || !self.percent(percent) {
            return None;
        }
        self.count += 1;
        let index = self.rng.usize(..count);
        Some(kinds(self).1[index])
    }

    pub fn disturbance(&mut self) -> Option<Disturbance> {
        self.quiet_steps = self.quiet_steps.saturating_sub(1);
        self.draw(|it| &it.disturbances)
    }

    pub fn fate(&mut self) -> WriteFault {
        self.draw(|it| &it.fates).unwrap_or(WriteFault::Answered)
    }

    pub fn ending(&mut self) -> Ending {
        self.draw(|it| &it.endings).unwrap_or(Ending::Finishes)
    }

    /// Whether a read, an append or a push of the journal fails.
    pub fn fails(&mut self) -> bool {
        self.draw(|it| &it.failures).is_some()
    }

    pub fn percent(&mut self, percent: u32) -> bool {
        !self.are_off() && self.rng.u32(..100) < percent
    }
}
