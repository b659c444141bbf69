//! Shares a row of stages, which must each take their items in order, with threads that are idle.
//!
//! No thread of the pool is set aside. While none is idle, each item goes through all stages on
//! one thread, and stays in its cache.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

/// Writing comes in bursts, whenever a page is full. This many items bridge one.
const MOST_WAITING: usize = 6;

/// A helper looks for an item this long before it leaves. Once asleep, it would be woken too late to find any.
const LINGERING: Duration = Duration::from_millis(5);

/// It must not use the thread pool.
pub type Stage<'a, T> = &'a mut (dyn FnMut(&mut T) -> Result<()> + Send);

/// `fill` overwrites an item, or returns false once there are no more. The first error ends all work.
pub fn relay<T: Default + Send, const N: usize>(
    mut fill: impl FnMut(&mut T) -> Result<bool>,
    stages: [Stage<T>; N],
) -> Result<()> {
    let shelf = Shelf { waiting: [const { VecDeque::new() }; N], spare: Vec::new(), error: None };
    let relay = Relay { stages: stages.map(Mutex::new), shelf: Mutex::new(shelf) };
    let (is_calling, helpers) = (AtomicBool::new(false), AtomicUsize::new(0));
    let is_filling = AtomicBool::new(true);
    rayon::in_place_scope(|scope| {
        while let Some(mut item) = relay.spare()
            && fill(&mut item)?
        {
            locked(&relay.shelf).put(0, item);
            let was_not_heard = is_calling.load(Relaxed);
            if !was_not_heard && helpers.load(Relaxed) < N {
                is_calling.store(true, Relaxed);
                scope.spawn(|_| {
                    helpers.fetch_add(1, Relaxed);
                    is_calling.store(false, Relaxed);
                    relay.help(&is_filling);
                    helpers.fetch_sub(1, Relaxed);
                });
            }
            relay.work_down_to(if was_not_heard && helpers.load(Relaxed) == 0 { 0 } else { MOST_WAITING });
        }
        is_filling.store(false, Relaxed);
        for (position, stage) in relay.stages.iter().enumerate() {
            let mut stage = locked(stage);
            while relay.step(position, &mut stage) {}
        }
        anyhow::Ok(())
    })?;
    locked(&relay.shelf).error.take().map_or(Ok(()), Err)
}

struct Relay<'a, T, const N: usize> {
    stages: [Mutex<Stage<'a, T>>; N],
    shelf: Mutex<Shelf<T, N>>,
}

impl<T: Default, const N: usize> Relay<'_, T, N> {
    /// `None` after an error.
    fn spare(&self) -> Option<T> {
        let mut shelf = locked(&self.shelf);
        shelf.error.is_none().then(|| shelf.spare.pop().unwrap_or_default())
    }

    fn help(&self, is_filling: &AtomicBool) {
        let mut last_step = Instant::now();
        loop {
            if self.try_step() {
                last_step = Instant::now();
            } else if is_filling.load(Relaxed) && last_step.elapsed() < LINGERING {
                thread::yield_now();
            } else {
                return;
            }
        }
    }

    fn work_down_to(&self, waiting: usize) {
        while locked(&self.shelf).waiting.iter().map(VecDeque::len).sum::<usize>() > waiting {
            if !self.try_step() {
                self.stages.iter().for_each(|stage| drop(locked(stage)));
            }
        }
    }

    /// Takes an item through the last stage that has one and is free.
    fn try_step(&self) -> bool {
        (0..N).rev().any(|position| match self.stages[position].try_lock() {
            Ok(mut stage) => self.step(position, &mut stage),
            Err(TryLockError::Poisoned(stage)) => self.step(position, &mut stage.into_inner()),
            Err(TryLockError::WouldBlock) => false,
        })
    }

    /// Returns false if no item waits for the stage.
    fn step(&self, position: usize, stage: &mut Stage<T>) -> bool {
        let Some(mut item) = locked(&self.shelf).waiting[position].pop_front() else { return false };
        let outcome = stage(&mut item);
        let mut shelf = locked(&self.shelf);
        match outcome {
            Ok(()) => shelf.put(position + 1, item),
            Err(error) => shelf.fail(error),
        }
        true
    }
}

struct Shelf<T, const N: usize> {
    /// For each stage.
    waiting: [VecDeque<T>; N],
    spare: Vec<T>,
    error: Option<anyhow::Error>,
}

impl<T, const N: usize> Shelf<T, N> {
    fn put(&mut self, position: usize, item: T) {
        match self.waiting.get_mut(position) {
            Some(waiting) if self.error.is_none() => waiting.push_back(item),
            _ => self.spare.push(item),
        }
    }

    fn fail(&mut self, error: anyhow::Error) {
        self.error.get_or_insert(error);
        self.waiting.iter_mut().for_each(VecDeque::clear);
    }
}

/// A panic on another thread is passed on when the scope ends.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;

    /// Relays the numbers from 1 to 1000. Returns the error, how many were made, and those that were taken.
    fn run(threads: usize, bad_fill: u32, bad_take: u32) -> (Option<String>, u32, Vec<u32>) {
        let (mut made, mut taken) = (0, Vec::new());
        let fill = |item: &mut u32| {
            made += 1;
            *item = made;
            ensure!(made != bad_fill, "fill");
            Ok(made <= 1000)
        };
        let mut double = |item: &mut u32| {
            *item *= 2;
            Ok(())
        };
        let mut take = |item: &mut u32| {
            ensure!(*item != 2 * bad_take, "take");
            taken.push(*item / 2);
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        (pool.install(|| relay(fill, [&mut double, &mut take])).err().map(|error| error.to_string()), made, taken)
    }

    #[test]
    fn items_arrive_in_order_until_a_stage_fails() {
        for threads in [1, 2, 4] {
            assert_eq!(run(threads, 0, 0), (None, 1001, Vec::from_iter(1..=1000)));
            let (error, made, _) = run(threads, 500, 0);
            assert_eq!((error.as_deref(), made), (Some("fill"), 500));
            let (error, made, taken) = run(threads, 0, 500);
            assert_eq!((error.as_deref(), taken), (Some("take"), Vec::from_iter(1..500)));
            assert!(made as usize <= 503 + MOST_WAITING);
        }
    }
}
