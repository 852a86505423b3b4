//! Spreading work over threads, with the results in order.

use std::{
    collections::VecDeque,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
};

use super::{Driver, Stream, watch::INTERVAL, worker::is_worker};
use crate::Result;

/// The results that a job may have waiting. It is about a row group's batches, so that later jobs seldom stall.
const BACKLOG: usize = 128;

/// The threads of one query. None is started until there is work for two.
pub struct Threads {
    count: usize,
    #[cfg(feature = "threads")]
    pool: std::sync::OnceLock<std::io::Result<rayon::ThreadPool>>,
}

#[cfg(feature = "threads")]
impl Threads {
    pub fn new(count: usize) -> Self {
        Self { count: count.max(1), pool: std::sync::OnceLock::new() }
    }

    fn spawn(&self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        let builder = || {
            rayon::ThreadPoolBuilder::new().num_threads(self.count).start_handler(|_| super::worker::become_worker())
        };
        match self.pool.get_or_init(|| builder().build().map_err(std::io::Error::other)) {
            Ok(pool) => pool.spawn_fifo(job),
            Err(error) => return Err(std::io::Error::other(format!("cannot start a thread: {error}")).into()),
        }
        Ok(())
    }
}

#[cfg(not(feature = "threads"))]
impl Threads {
    pub fn new(_: usize) -> Self {
        Self { count: 1 }
    }

    fn spawn(&self, _: impl FnOnce() + Send + 'static) -> Result<()> {
        unreachable!("with one thread, every job runs on the caller's")
    }
}

impl Driver {
    /// The threads that work started from here can use. A worker has itself alone, or it could wait for its own pool.
    pub fn threads(&self) -> usize {
        if is_worker() { 1 } else { self.threads.count }
    }

    /// The results of each job in turn, whichever finishes first. Dropping the stream stops the jobs.
    pub fn in_order<J: Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J) -> Stream<T> + Send + Sync + 'static,
    ) -> Stream<T> {
        if self.threads() == 1 || jobs.len() < 2 {
            return Box::new(jobs.into_iter().flat_map(work));
        }
        Box::new(InOrder { driver: self.clone(), jobs: jobs.into(), work: Arc::new(work), running: VecDeque::new() })
    }

    /// The results of `work`, run once on each thread, as they come. Dropping the stream waits for no thread.
    pub fn on_each_thread<T: Send + 'static>(
        &self,
        work: impl Fn() -> Stream<T> + Send + Sync + 'static,
    ) -> Result<Stream<T>> {
        if self.threads() == 1 {
            return Ok(work());
        }
        let ((sender, receiver), work) = (mpsc::sync_channel(BACKLOG), Arc::new(work));
        for _ in 0..self.threads() {
            let work = work.clone();
            self.produce(move || work(), sender.clone())?;
        }
        let driver = self.clone();
        Ok(Box::new(std::iter::from_fn(move || driver.receive(&receiver))))
    }

    /// Has a worker send the items of a stream.
    fn produce<T: Send + 'static>(
        &self,
        start: impl FnOnce() -> Stream<T> + Send + 'static,
        sender: mpsc::SyncSender<Message<T>>,
    ) -> Result<()> {
        let driver = self.clone();
        self.threads.spawn(move || {
            let mut last_taken = None::<Receiver<()>>;
            let send = |item| {
                // While memory is short there is no backlog: an item waits for the one before it to be taken.
                last_taken.take().map(|taken| taken.recv());
                let receipt;
                (receipt, last_taken) = driver.budget.is_short().then(mpsc::channel).unzip();
                sender.send(Message { item: Ok(item), _receipt: receipt }).ok()
            };
            if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| driver.enter(|| start().try_for_each(send)))) {
                // If nobody is listening, the panic has been printed and there is no more to do.
                let _ = sender.send(Message { item: Err(panic), _receipt: None });
            }
        })
    }

    /// The next item, unless the senders are done.
    fn receive<T>(&self, receiver: &Receiver<Message<T>>) -> Option<Result<T>> {
        loop {
            if let Err(cancelled) = self.watch.check() {
                return Some(Err(cancelled));
            }
            match receiver.recv_timeout(INTERVAL) {
                Ok(message) => return Some(message.item.unwrap_or_else(|panic| panic::resume_unwind(panic))),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

struct Message<T> {
    item: thread::Result<Result<T>>,
    /// Dropping it tells the worker that the item has been taken.
    _receipt: Option<Sender<()>>,
}

struct InOrder<J, T> {
    driver: Driver,
    jobs: VecDeque<J>,
    work: Arc<dyn Fn(J) -> Stream<T> + Send + Sync>,
    running: VecDeque<Receiver<Message<T>>>,
}

impl<J: Send + 'static, T: Send + 'static> Iterator for InOrder<J, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        loop {
            // One job more than the threads, so that the first to finish has another to take.
            while self.running.len() <= self.driver.threads.count
                && (self.running.len() < 2 || !self.driver.budget.is_short())
                && let Some(job) = self.jobs.pop_front()
            {
                let ((sender, receiver), work) = (mpsc::sync_channel(BACKLOG), self.work.clone());
                if let Err(error) = self.driver.produce(move || work(job), sender) {
                    return Some(Err(error));
                }
                self.running.push_back(receiver);
            }
            match self.driver.receive(self.running.front()?) {
                Some(result) => return Some(result),
                None => self.running.pop_front(),
            };
        }
    }
}
