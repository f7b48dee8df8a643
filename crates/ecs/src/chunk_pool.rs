//! Recycles the chunks of dropped snapshots.
//!
//! A hecs world cannot be cloned, and building one takes several allocations for each archetype. A
//! dropped copy of the same chunk already has them, and usually differs in only a few
//! component types.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use crate::chunk::Chunk;

/// The maximum number of dropped chunks that each thread keeps. Each can hold tens of kilobytes, and
/// a tick of a typical level writes one or two.
const POOL_CAPACITY: usize = 4;

thread_local! {
    /// The most recently dropped chunk is first.
    static POOL: RefCell<VecDeque<Box<Chunk>>> = RefCell::default();
}

/// A chunk that moves to its thread's pool when dropped. It is `None` only during that drop.
pub(crate) struct PooledChunk(Option<Box<Chunk>>);

impl Default for PooledChunk {
    fn default() -> Self {
        Self(Some(Box::default()))
    }
}

impl Deref for PooledChunk {
    type Target = Chunk;

    #[inline]
    fn deref(&self) -> &Chunk {
        self.0.as_ref().expect("the chunk has not been dropped")
    }
}

impl DerefMut for PooledChunk {
    #[inline]
    fn deref_mut(&mut self) -> &mut Chunk {
        self.0.as_mut().expect("the chunk has not been dropped")
    }
}

impl Clone for PooledChunk {
    fn clone(&self) -> Self {
        let take_copy = |pool: &RefCell<VecDeque<Box<Chunk>>>| {
            let mut pool = pool.borrow_mut();
            let index = pool.iter().position(|chunk| chunk.has_same_entities(self))?;
            pool.remove(index)
        };
        let Ok(Some(mut chunk)) = POOL.try_with(take_copy) else { return Self(self.0.clone()) };
        chunk.synchronize(self);
        Self(Some(chunk))
    }
}

impl Drop for PooledChunk {
    fn drop(&mut self) {
        // The evicted chunk is dropped after the borrow ends, because one of its components can own
        // an entity store, whose chunks would borrow the pool again.
        let _evicted_chunk = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            pool.push_front(self.0.take()?);
            (pool.len() > POOL_CAPACITY).then(|| pool.pop_back())
        });
    }
}
