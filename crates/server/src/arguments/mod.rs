//! Tool arguments: published strictly and plainly, read leniently.
//!
//! A Rust type becomes a [`Shape`], which has only what every client understands: one type per
//! value and no references. The published schema, the coercion and the examples in errors all come
//! from it, so they cannot disagree.

mod coerce;
mod example;
mod publish;
mod shape;
#[cfg(test)]
mod tests;

pub(crate) use coerce::coerce;
pub(crate) use publish::camel_cased;
pub(crate) use shape::Shape;
