//! Spreading work over threads, with the results in order.

use std::{
    collections::VecDeque,
    ops::Range,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, OnceLock,
        mpsc::{self, Receiver},
    },
    thread,
};

use rayon::{ThreadPool, ThreadPoolBuilder};
use striate_kernel::Tier;

use super::{Stream, deferred};
use crate::{Options, Result};

/// The results that a job may have waiting. It is about a row group's batches, so that later jobs seldom stall.
const BACKLOG: usize = 128;

/// The threads of one query. None is started until there is work for two.
#[derive(Clone)]
pub struct Driver {
    options: Arc<Options>,
    tier: Tier,
    pool: Arc<OnceLock<ThreadPool>>,
}

impl Driver {
    /// Its threads use the caller's SIMD tier.
    pub fn new(options: &Options) -> Self {
        let mut options = options.clone();
        (options.threads, options.batch_slots) = (options.threads.max(1), options.batch_slots.max(1));
        Self { options: Arc::new(options), tier: Tier::current(), pool: Arc::default() }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// Divides tablets into runs that are long enough to spread the cost of a job, and enough to keep each thread busy.
    pub fn runs(&self, tablets: usize) -> Vec<Range<usize>> {
        let threads = self.options.threads;
        let length = if threads == 1 { tablets } else { tablets / threads.saturating_mul(4) }.max(1);
        (0..tablets).step_by(length).map(|start| start..tablets.min(start + length)).collect()
    }

    /// The results of each job in turn, whichever finishes first. Dropping the stream stops the jobs.
    pub fn in_order<J: Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J) -> Stream<T> + Send + Sync + 'static,
    ) -> Stream<T> {
        if self.options.threads == 1 || jobs.len() < 2 {
            return Box::new(jobs.into_iter().flat_map(work));
        }
        let driver = self.clone();
        deferred(move || {
            driver.start()?;
            Ok(Box::new(InOrder { driver, jobs: jobs.into(), work: Arc::new(work), running: VecDeque::new() }))
        })
    }

    fn start(&self) -> Result<()> {
        if self.pool.get().is_none() {
            let pool =
                ThreadPoolBuilder::new().num_threads(self.options.threads).build().map_err(std::io::Error::other)?;
            self.pool.get_or_init(|| pool);
        }
        Ok(())
    }
}

struct InOrder<J, T> {
    driver: Driver,
    jobs: VecDeque<J>,
    work: Arc<dyn Fn(J) -> Stream<T> + Send + Sync>,
    running: VecDeque<Receiver<thread::Result<Result<T>>>>,
}

impl<J: Send + 'static, T: Send + 'static> InOrder<J, T> {
    fn spawn(&mut self, job: J) {
        let (sender, receiver) = mpsc::sync_channel(BACKLOG);
        let (work, tier) = (self.work.clone(), self.driver.tier);
        self.running.push_back(receiver);
        self.driver.pool.get().expect("started").spawn_fifo(move || {
            let run = || tier.enter(|| work(job).try_for_each(|result| sender.send(Ok(result)).ok()));
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(run)) {
                // If nobody is listening, the panic has been printed and there is no more to do.
                let _ = sender.send(Err(panic));
            }
        });
    }
}

impl<J: Send + 'static, T: Send + 'static> Iterator for InOrder<J, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            // One job more than the threads, so that the first to finish has another to take.
            while self.running.len() <= self.driver.options.threads
                && let Some(job) = self.jobs.pop_front()
            {
                self.spawn(job);
            }
            match self.running.front()?.recv() {
                Ok(result) => return Some(result.unwrap_or_else(|panic| panic::resume_unwind(panic))),
                Err(_) => self.running.pop_front(),
            };
        }
    }
}
