//! The objective of a search, and the heuristic that estimates the cost of meeting it.

use teeter_core::{CollectibleKind, Outcome, Simulation, SolverHints, TrackPosition};

/// The cost, in meters, of each remaining target (a waypoint or a required collectible). It is
/// added to the distance, so that reaching a target lowers the estimate.
const COST_PER_TARGET: f64 = 12.0;
/// The reduction in cost per milestone (see `SolverHints::milestone_count`), in meters. It is less
/// than [`COST_PER_TARGET`] because a milestone usually helps, but may lead to a dead end.
const MILESTONE_BONUS: f64 = 6.0;
/// The cost of a thrown parcel in flight, in meters. It replaces [`COST_PER_TARGET`], because the
/// player usually catches the parcel without a detour.
const THROWN_PARCEL_COST: f64 = 2.0;
/// The cost of one parcel falling off the stack, in meters.
const COST_PER_DROP: f64 = 40.0;

/// How many collectibles of one kind a run must finish with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Requirement {
    Any,
    All,
    Exactly(usize),
}

/// The parcels and stamps that a run must finish with.
pub(crate) struct Objective {
    pub parcels: Requirement,
    pub stamps: Requirement,
}

/// Returns the positions of the collectibles of `kind` that remain in the level.
fn iter_collectible_positions(
    hints: &SolverHints,
    kind: CollectibleKind,
) -> impl Iterator<Item = TrackPosition> {
    hints.collectibles.iter().filter(move |item| item.0 == kind).map(|&(_, position)| position)
}

/// Returns the number of consecutive waypoints after the first `passed_count` that the player
/// reaches in the state of `hints`.
pub(crate) fn count_reached_waypoints(hints: &SolverHints, passed_count: usize) -> usize {
    hints.waypoints.iter().skip(passed_count).take_while(|waypoint| waypoint.is_reached).count()
}

fn count_held_collectibles(simulation: &Simulation, kind: CollectibleKind) -> usize {
    match kind {
        CollectibleKind::Parcel => simulation.courier().parcel_count,
        CollectibleKind::Stamp => simulation.stamps().count_ones() as usize,
    }
}

impl Objective {
    /// Creates the objective of finishing with as many parcels and stamps as `outcome` has.
    pub fn from_outcome(outcome: Outcome) -> Self {
        Self {
            parcels: Requirement::Exactly(outcome.delivered as usize),
            stamps: Requirement::Exactly(outcome.stamps as usize),
        }
    }

    fn get_requirement(&self, kind: CollectibleKind) -> Requirement {
        if kind == CollectibleKind::Parcel { self.parcels } else { self.stamps }
    }

    /// Returns the number of collectibles of `kind` that the player must still collect.
    pub fn count_missing(
        &self,
        kind: CollectibleKind,
        simulation: &Simulation,
        hints: &SolverHints,
    ) -> usize {
        match self.get_requirement(kind) {
            Requirement::Any => 0,
            Requirement::All => iter_collectible_positions(hints, kind).count(),
            Requirement::Exactly(count) => {
                count.saturating_sub(count_held_collectibles(simulation, kind))
            }
        }
    }

    /// Returns whether a finished run meets the objective, or an unfinished run still can.
    pub fn is_attainable(&self, simulation: &Simulation, hints: &SolverHints) -> bool {
        let has_finished = simulation.outcome().is_some();
        [CollectibleKind::Parcel, CollectibleKind::Stamp].into_iter().all(|kind| {
            let is_parcel = kind == CollectibleKind::Parcel;
            let held_count = count_held_collectibles(simulation, kind);
            let remaining_count = iter_collectible_positions(hints, kind).count();
            match self.get_requirement(kind) {
                Requirement::Any => true,
                Requirement::All if has_finished && remaining_count > 0 => false,
                Requirement::All => {
                    !is_parcel
                        || held_count + remaining_count >= simulation.level().total_parcel_count()
                }
                Requirement::Exactly(count) if has_finished => held_count == count,
                // A surplus parcel can be dropped, but a stamp stays collected.
                Requirement::Exactly(count) => {
                    held_count + remaining_count >= count && (is_parcel || held_count <= count)
                }
            }
        })
    }

    /// Returns the cost of dropping a parcel, in meters. It is 0 if the objective requires an exact
    /// count below the level's total.
    pub fn get_drop_cost(&self, simulation: &Simulation) -> f64 {
        match self.parcels {
            Requirement::Exactly(count) if count < simulation.level().total_parcel_count() => 0.0,
            _ => COST_PER_DROP,
        }
    }
}

pub(crate) struct RouteEstimate {
    /// The length of the route through the remaining waypoints and required collectibles to the
    /// nearest goal, in meters.
    pub distance: f64,
    /// `distance`, plus the cost of climbing to the waypoints, plus [`COST_PER_TARGET`] per
    /// remaining waypoint and collectible, minus [`MILESTONE_BONUS`] per milestone.
    pub cost: f64,
}

/// Estimates the remaining route from `player_position`, skipping the first `passed_waypoint_count`
/// waypoints.
pub(crate) fn estimate_route(
    simulation: &Simulation,
    player_position: TrackPosition,
    hints: &SolverHints,
    passed_waypoint_count: usize,
    objective: &Objective,
) -> RouteEstimate {
    let get_distance = |from: TrackPosition, to: TrackPosition| simulation.distance(from, to);
    let waypoints =
        hints.waypoints[passed_waypoint_count..].iter().map(|waypoint| waypoint.position);
    let mut collectibles = hints.collectibles.clone();
    for kind in [CollectibleKind::Parcel, CollectibleKind::Stamp] {
        let missing_count = objective.count_missing(kind, simulation, hints);
        if missing_count == 0 {
            collectibles.retain(|item| item.0 != kind);
            continue;
        }
        // Keep the `missing_count` collectibles via which the route to a goal is shortest.
        let get_length_via = |position: TrackPosition| {
            let goal_distances = hints.goals.iter().map(|&goal| get_distance(position, goal));
            get_distance(player_position, position) + goal_distances.fold(f64::INFINITY, f64::min)
        };
        for _ in missing_count..iter_collectible_positions(hints, kind).count() {
            let items = collectibles.iter().enumerate().filter(|(_, item)| item.0 == kind);
            let lengths = items.map(|(index, item)| (index, get_length_via(item.1)));
            let longest = lengths.max_by(|left, right| left.1.total_cmp(&right.1));
            collectibles.remove(longest.expect("more items remain than are missing").0);
        }
    }
    let get_route_length = |&goal: &TrackPosition| {
        let mut route: Vec<_> =
            [player_position].into_iter().chain(waypoints.clone()).chain([goal]).collect();
        let mut leg_lengths =
            Vec::from_iter(route.array_windows().map(|&[from, to]| get_distance(from, to)));
        // Cheapest insertion: add each collectible where it lengthens the route least.
        for &(_, collectible) in &collectibles {
            let detours = route.array_windows().enumerate().map(|(index, &[from, to])| {
                let lengths = [get_distance(from, collectible), get_distance(collectible, to)];
                (lengths[0] + lengths[1] - leg_lengths[index], index, lengths)
            });
            let best_detour = detours.min_by(|left, right| left.0.total_cmp(&right.0));
            let (_, index, lengths) = best_detour.expect("a route has at least a start and a goal");
            route.insert(index + 1, collectible);
            leg_lengths.splice(index..=index, lengths);
        }
        leg_lengths.into_iter().sum()
    };
    let distance = hints.goals.iter().map(get_route_length).fold(f64::INFINITY, f64::min);
    let remaining_waypoints = &hints.waypoints[passed_waypoint_count..];
    let climb_height = remaining_waypoints.iter().map(|waypoint| waypoint.height).sum::<f64>()
        - remaining_waypoints.first().map_or(0.0, |waypoint| waypoint.climbed_height);
    let missing_parcel_count = objective.count_missing(CollectibleKind::Parcel, simulation, hints);
    let target_count =
        collectibles.len().saturating_sub(hints.thrown_parcel_count.min(missing_parcel_count));
    let cost = distance
        + hints.cost_per_climbed_meter * climb_height
        + COST_PER_TARGET * (target_count + waypoints.len()) as f64
        + THROWN_PARCEL_COST * hints.thrown_parcel_count as f64
        - MILESTONE_BONUS * f64::from(hints.milestone_count);
    RouteEstimate { distance, cost }
}
