//! Sharing state between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For state that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
