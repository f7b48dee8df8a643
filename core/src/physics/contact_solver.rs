//! The contact solver. It solves the contacts of one island (a group of nearby bodies) by projected
//! Gauss-Seidel iteration.
//!
//! A velocity is a vector of three values: the speeds along x and y, and the angular speed. A
//! contact has three constraint rows: non-penetration at two points along its normal, and friction
//! along its tangent. The rows are solved together, so one body at rest on a surface needs only one
//! iteration.

use glam::{DMat3, DVec2, DVec3};

use crate::time::TICK_SECONDS;

/// Iteration stops when it changes no contact's relative velocity by more than this, in m/s.
const VELOCITY_TOLERANCE: f64 = 1e-4;
/// An island's iteration limit is this value divided by its contact count, clamped to
/// `MIN_ITERATION_LIMIT..=MAX_ITERATION_LIMIT`.
const ITERATION_BUDGET: usize = 4096;
const MIN_ITERATION_LIMIT: usize = 8;
/// The impact of a body on one that is a hundred times lighter needs several hundred iterations.
const MAX_ITERATION_LIMIT: usize = 1024;
/// The penetration, in meters, that is not corrected.
const ALLOWED_PENETRATION: f64 = 1e-4;
/// The fraction of a penetration that is corrected in one step.
const CORRECTION_FRACTION: f64 = 0.8;
/// The largest penetration that is corrected in one step, in meters.
const MAX_CORRECTION: f64 = 0.06;
/// A point that had a normal impulse in the last step ignores a gap of up to this many meters.
/// Closing such a gap in each step would amplify the oscillations of a tall stack.
const LOADED_GAP_TOLERANCE: f64 = 5e-4;
/// Keeps a contact's mass matrix invertible when its two points coincide. It affects only the rate of
/// convergence.
const REGULARIZATION: f64 = 1e-7;

/// A body of the island. The body at [`LEVEL_BODY_INDEX`] stands for all level colliders.
#[derive(Clone, Copy, Default)]
pub(super) struct SolverBody {
    pub velocity: DVec3,
    /// A velocity that corrects penetration. It moves the body in this step only, so it adds no energy.
    pub correction: DVec3,
    /// The inverse mass as x and y, and the inverse moment of inertia as z.
    pub inverse_mass: DVec3,
}

/// The index of the immovable [`SolverBody`].
pub(super) const LEVEL_BODY_INDEX: usize = 0;

/// A contact between the bodies at `body_indices`.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub body_indices: [usize; 2],
    /// For each body, a matrix whose columns convert its velocity to the speed of each row.
    pub jacobians: [DMat3; 2],
    /// The unit vector from the second body toward the first, in the first body's plane.
    pub normal: DVec2,
    /// The gap at each point before the step, in meters.
    pub separations: DVec2,
    /// The speed of a level collider's surface along each row, in m/s.
    pub surface_speeds: DVec3,
    /// The coefficient of friction.
    pub friction: f64,
    /// The impulse of each row. Before the step, it is the initial guess.
    pub impulses: DVec3,
}

/// The values of a contact that only the iteration needs.
pub(super) struct ContactRows {
    /// The inverse effective mass: the change of each row's speed per unit impulse. It is
    /// symmetric.
    response: DMat3,
    inverse_response: DMat3,
    target_speeds: DVec3,
    impulses: DVec3,
    /// The change of `impulses` in the last iteration.
    last_change: DVec3,
    /// The conjugate direction: the weighted sum of the changes before `last_change`.
    search_direction: DVec3,
}

#[inline]
fn multiply_transposed(matrix: &DMat3, vector: DVec3) -> DVec3 {
    DVec3::new(matrix.x_axis.dot(vector), matrix.y_axis.dot(vector), matrix.z_axis.dot(vector))
}

/// Selects [`SolverBody::velocity`] or [`SolverBody::correction`].
trait VelocityField: Fn(&mut SolverBody) -> &mut DVec3 + Copy {}

impl<F: Fn(&mut SolverBody) -> &mut DVec3 + Copy> VelocityField for F {}

fn select_velocity(body: &mut SolverBody) -> &mut DVec3 {
    &mut body.velocity
}

fn select_correction(body: &mut SolverBody) -> &mut DVec3 {
    &mut body.correction
}

impl Contact {
    pub fn is_with_level(&self) -> bool {
        self.body_indices[1] == LEVEL_BODY_INDEX
    }

    /// Calls `visit` with the index and the Jacobian of each dynamic body.
    #[inline(always)]
    fn for_each_body(&self, mut visit: impl FnMut(usize, &DMat3)) {
        visit(self.body_indices[0], &self.jacobians[0]);
        if !self.is_with_level() {
            visit(self.body_indices[1], &self.jacobians[1]);
        }
    }

    /// Returns the speed of each row, if `get_velocity` returns the velocity of the body at an index.
    #[inline(always)]
    fn get_speeds(&self, mut get_velocity: impl FnMut(usize) -> DVec3) -> DVec3 {
        let mut speeds = DVec3::ZERO;
        self.for_each_body(|index, jacobian| {
            speeds += multiply_transposed(jacobian, get_velocity(index));
        });
        speeds
    }

    #[inline(always)]
    fn apply_impulses(
        &self,
        impulses: DVec3,
        bodies: &mut [SolverBody],
        field: impl VelocityField,
    ) {
        self.for_each_body(|index, jacobian| {
            let change = bodies[index].inverse_mass * (*jacobian * impulses);
            *field(&mut bodies[index]) += change;
        });
    }

    /// Returns the gap at each point after the bodies have moved for one step.
    #[inline]
    pub fn predict_separations(&self, bodies: &[SolverBody]) -> DVec2 {
        let speeds = self.get_speeds(|index| bodies[index].velocity + bodies[index].correction);
        self.separations + (speeds - self.surface_speeds).truncate() * TICK_SECONDS
    }

    #[inline]
    fn build_rows(&self, bodies: &[SolverBody]) -> ContactRows {
        let mut response = DMat3::ZERO;
        self.for_each_body(|index, jacobian| {
            let get_column = |row| multiply_transposed(jacobian, bodies[index].inverse_mass * row);
            response += DMat3::from_cols(
                get_column(jacobian.x_axis),
                get_column(jacobian.y_axis),
                get_column(jacobian.z_axis),
            );
        });
        response.x_axis.x *= 1.0 + REGULARIZATION;
        response.y_axis.y *= 1.0 + REGULARIZATION;
        let get_closing_speed = |separation: f64, impulse: f64| {
            let tolerance = if impulse > 0.0 { LOADED_GAP_TOLERANCE } else { 0.0 };
            if separation > tolerance { separation * TICK_SECONDS.recip() } else { 0.0 }
        };
        let closing_speeds = DVec3::new(
            get_closing_speed(self.separations.x, self.impulses.x),
            get_closing_speed(self.separations.y, self.impulses.y),
            0.0,
        );
        ContactRows {
            response,
            inverse_response: response.inverse(),
            target_speeds: self.surface_speeds - closing_speeds,
            impulses: self.impulses,
            last_change: DVec3::ZERO,
            search_direction: DVec3::ZERO,
        }
    }
}

impl ContactRows {
    /// Returns the impulses that best cancel `errors`, the rows' speeds relative to their targets,
    /// with non-negative normal impulses and within the Coulomb limit for `friction`.
    #[inline(always)]
    fn solve_impulses(&self, errors: DVec3, friction: f64) -> DVec3 {
        let sticking_impulses = self.impulses - self.inverse_response * errors;
        if sticking_impulses.x >= 0.0
            && sticking_impulses.y >= 0.0
            && sticking_impulses.z.abs() <= friction * (sticking_impulses.x + sticking_impulses.y)
        {
            return sticking_impulses;
        }
        let DMat3 { x_axis: first, y_axis: second, z_axis: tangent } = self.response;
        let previous_impulses = self.impulses.truncate();
        // The errors that the two points would have without their impulses. The four cases below
        // have an impulse at neither point, only the first, only the second, or both.
        let base_errors = errors.truncate()
            - first.truncate() * previous_impulses.x
            - second.truncate() * previous_impulses.y;
        let normal_impulses = if base_errors.x >= 0.0 && base_errors.y >= 0.0 {
            DVec2::ZERO
        } else if base_errors.x < 0.0 && base_errors.y * first.x >= base_errors.x * first.y {
            DVec2::new(-base_errors.x / first.x, 0.0)
        } else if base_errors.y < 0.0 && base_errors.x * second.y >= base_errors.y * first.y {
            DVec2::new(0.0, -base_errors.y / second.y)
        } else {
            DVec2::new(
                first.y * base_errors.y - second.y * base_errors.x,
                first.y * base_errors.x - first.x * base_errors.y,
            ) / (first.x * second.y - first.y * first.y)
        };
        let tangent_error = errors.z + tangent.truncate().dot(normal_impulses - previous_impulses);
        let limit = friction * (normal_impulses.x + normal_impulses.y);
        normal_impulses.extend((self.impulses.z - tangent_error / tangent.z).max(-limit).min(limit))
    }
}

/// Solves `contact` alone, and returns the change of its impulses.
#[inline(always)]
fn solve_contact(
    bodies: &mut [SolverBody],
    contact: &Contact,
    rows: &mut ContactRows,
    field: impl VelocityField,
) -> DVec3 {
    let speeds = contact.get_speeds(|index| *field(&mut bodies[index]));
    let impulses = rows.solve_impulses(speeds - rows.target_speeds, contact.friction);
    let change = impulses - std::mem::replace(&mut rows.impulses, impulses);
    contact.apply_impulses(change, bodies, field);
    change
}

/// Iterates until `field` satisfies the targets in `rows`, or the iteration limit is reached.
///
/// The number of plain iterations grows with the ratio of the masses in a stack. Each iteration
/// therefore also continues in the direction of the earlier ones, as in Fletcher-Reeves conjugate
/// gradients.
fn iterate_contacts(
    bodies: &mut [SolverBody],
    contacts: &[Contact],
    rows: &mut [ContactRows],
    field: impl VelocityField,
) {
    let limit = (ITERATION_BUDGET / contacts.len()).clamp(MIN_ITERATION_LIMIT, MAX_ITERATION_LIMIT);
    let (mut previous_residual, mut momentum) = (0.0, 0.0);
    for _ in 0..limit {
        if momentum > 0.0 {
            for (contact, rows) in contacts.iter().zip(&mut *rows) {
                let change = rows.search_direction * momentum;
                rows.impulses += change;
                contact.apply_impulses(change, bodies, field);
            }
        }
        let (mut residual, mut has_converged) = (0.0, true);
        for (contact, rows) in contacts.iter().zip(&mut *rows) {
            rows.search_direction = rows.search_direction * momentum + rows.last_change;
            rows.last_change = solve_contact(bodies, contact, rows, field);
            let speed_change = rows.response * rows.last_change;
            residual += speed_change.dot(rows.last_change);
            has_converged &= speed_change.abs_diff_eq(DVec3::ZERO, VELOCITY_TOLERANCE);
        }
        if has_converged {
            return;
        }
        momentum = if residual < previous_residual { residual / previous_residual } else { 0.0 };
        previous_residual = residual;
    }
    // The iteration did not converge. Solving the level contacts last leaves the error in contacts
    // between bodies, so that no body is forced through the ground.
    for (contact, rows) in contacts.iter().zip(rows).filter(|entry| entry.0.is_with_level()) {
        solve_contact(bodies, contact, rows, field);
    }
}

/// Changes the velocities and corrections of `bodies` so that they satisfy `contacts`, and stores the
/// impulses in `contacts`. `rows` is a scratch buffer.
pub(super) fn solve_contacts(
    bodies: &mut [SolverBody],
    contacts: &mut [Contact],
    rows: &mut Vec<ContactRows>,
) {
    if contacts.is_empty() {
        return;
    }
    rows.clear();
    for contact in &*contacts {
        rows.push(contact.build_rows(bodies));
        contact.apply_impulses(contact.impulses, bodies, select_velocity);
    }
    iterate_contacts(bodies, contacts, rows, select_velocity);
    let mut needs_correction = false;
    for (contact, rows) in contacts.iter_mut().zip(&mut *rows) {
        contact.impulses = std::mem::take(&mut rows.impulses);
        let separations = contact.predict_separations(bodies);
        needs_correction |= separations.min_element() < -ALLOWED_PENETRATION;
        // These are distances until the loop below converts them to correction speeds.
        rows.target_speeds = separations.extend(0.0);
    }
    if needs_correction {
        for ContactRows { target_speeds, .. } in &mut *rows {
            *target_speeds = target_speeds.map(|separation| {
                let correction = (-separation * CORRECTION_FRACTION).min(MAX_CORRECTION);
                (if separation < 0.0 { correction } else { -separation }) / TICK_SECONDS
            });
        }
        iterate_contacts(bodies, contacts, rows, select_correction);
    }
}
