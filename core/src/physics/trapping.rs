//! Detects the dynamic bodies that a kinematic body presses against another level collider. The
//! contact solver cannot resolve those contacts, and would force the body through one of the two.

use glam::DVec2;

use super::contact_solver::{Contact, LEVEL_BODY_INDEX, SolverBody};

/// The total penetration at which a body is trapped, in meters.
const MAX_COMPRESSION: f64 = 0.04;
/// The same threshold as a fraction of the body's smallest half extent. The smaller one applies.
const MAX_COMPRESSION_FRACTION: f64 = 0.4;
/// A contact transmits a push if the cosine between its direction and the push's exceeds this
/// value.
const MIN_PUSH_COSINE: f64 = 0.5;

/// Returns whether the first body of `pushing_contact`, which is a contact with a moving kinematic
/// body, is trapped. `half_extent` is that body's smallest half extent. `bodies` and `contacts` are
/// those of its island.
pub(super) fn is_trapped(
    pushing_contact: &Contact,
    half_extent: f64,
    bodies: &[SolverBody],
    contacts: &[Contact],
) -> bool {
    let measure_depth = |contact: &Contact| -contact.predict_separations(bodies).min_element();
    // The summed penetration along a chain of contacts from `pushing_contact` to each body, or
    // `None` if no chain has reached that body.
    let mut depths = vec![None; bodies.len()];
    let mut pending_indices = vec![pushing_contact.body_indices[0]];
    depths[pushing_contact.body_indices[0]] = Some(measure_depth(pushing_contact));
    while let Some(index) = pending_indices.pop() {
        for contact in contacts {
            let (other_index, direction): (usize, DVec2) = match contact.body_indices {
                [first, second] if first == index => (second, -contact.normal),
                [first, second] if second == index => (first, contact.normal),
                _ => continue,
            };
            if direction.dot(pushing_contact.normal) <= MIN_PUSH_COSINE
                || depths[other_index].is_some()
            {
                continue;
            }
            let depth = depths[index].unwrap_or(0.0) + measure_depth(contact);
            if other_index != LEVEL_BODY_INDEX {
                depths[other_index] = Some(depth);
                pending_indices.push(other_index);
            } else if depth > MAX_COMPRESSION.min(MAX_COMPRESSION_FRACTION * half_extent) {
                return true;
            }
        }
    }
    false
}
