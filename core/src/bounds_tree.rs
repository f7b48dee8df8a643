//! An immutable bounding volume hierarchy (BVH) for the box queries and ray casts of every tick.
//!
//! A node stores the boxes of eight children as a structure of arrays, so the compiler tests them
//! together with SIMD. A typical level needs two or three such tests for a query, where parry's
//! binary tree visits tens of nodes.

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::Ray;
use smallvec::SmallVec;

const CHILD_COUNT: usize = 8;
/// Set in an entry of `Node::children` that is the index of a box instead of a node.
const LEAF_FLAG: u32 = 1 << 31;

/// The indices that a query finds.
pub(crate) type IndexList = SmallVec<u32, 14>;

#[derive(Clone)]
struct Node {
    /// The minimum corners of the children's boxes, indexed by axis and then by child, as `maxs`
    /// is. An unused child has NaN, which fails every comparison.
    mins: [[f32; CHILD_COUNT]; 3],
    maxs: [[f32; CHILD_COUNT]; 3],
    children: [u32; CHILD_COUNT],
}

#[derive(Clone, Default)]
pub(crate) struct BoundsTree {
    /// The root is the last node.
    nodes: Vec<Node>,
}

impl BoundsTree {
    pub fn new(boxes: impl IntoIterator<Item = Aabb>) -> Self {
        let (mut tree, mut leaves) = (Self::default(), Vec::from_iter(boxes.into_iter().zip(0..)));
        if !leaves.is_empty() {
            tree.add_node(&mut leaves);
        }
        tree
    }

    /// Adds a node that covers `leaves`, and returns its bounds and its index.
    fn add_node(&mut self, leaves: &mut [(Aabb, u32)]) -> (Aabb, u32) {
        let group_size = CHILD_COUNT.pow((leaves.len() - 1).max(1).ilog(CHILD_COUNT));
        partition_leaves(leaves, group_size);
        let unused = [[f32::NAN; CHILD_COUNT]; 3];
        let mut node = Node { mins: unused, maxs: unused, children: [0; _] };
        let mut node_bounds = Aabb::new_invalid();
        for (slot, group) in leaves.chunks_mut(group_size).enumerate() {
            let (bounds, child) = match *group {
                [(bounds, index)] => (bounds, index | LEAF_FLAG),
                _ => self.add_node(group),
            };
            for axis in 0..3 {
                (node.mins[axis][slot], node.maxs[axis][slot]) =
                    (bounds.mins[axis], bounds.maxs[axis]);
            }
            node.children[slot] = child;
            node_bounds.merge(&bounds);
        }
        self.nodes.push(node);
        (node_bounds, self.nodes.len() as u32 - 1)
    }

    /// Returns the indices of the boxes that intersect `bounds`, in ascending order.
    #[inline]
    pub fn find_intersecting(&self, bounds: &Aabb) -> IndexList {
        let mut indices = IndexList::new();
        if let Some(root) = self.nodes.last() {
            self.append_intersecting(root, bounds, &mut indices);
            indices.sort_unstable();
        }
        indices
    }

    fn append_intersecting(&self, node: &Node, bounds: &Aabb, indices: &mut IndexList) {
        let mut child_bits: [u32; CHILD_COUNT] = std::array::from_fn(|slot| 1 << slot);
        for axis in 0..3 {
            for (slot, bit) in child_bits.iter_mut().enumerate() {
                let overlaps = (node.mins[axis][slot] <= bounds.maxs[axis])
                    & (node.maxs[axis][slot] >= bounds.mins[axis]);
                // Clears the bit on a miss without a branch, which would prevent vectorization.
                *bit &= u32::from(overlaps).wrapping_neg();
            }
        }
        let mut hit_mask = child_bits.into_iter().fold(0, |mask, bit| mask | bit);
        while hit_mask != 0 {
            let child = node.children[hit_mask.trailing_zeros() as usize % CHILD_COUNT];
            hit_mask &= hit_mask - 1;
            if child & LEAF_FLAG == 0 {
                self.append_intersecting(&self.nodes[child as usize], bounds, indices);
            } else {
                indices.push(child & !LEAF_FLAG);
            }
        }
    }

    /// Returns the distance to the nearest hit along `ray`, if it is below `max_distance`.
    /// `cast_against` takes the index of a box, and returns the distance of a hit inside that box.
    /// Boxes behind a nearer hit are skipped.
    pub fn cast_ray(
        &self,
        ray: &Ray,
        max_distance: f32,
        cast_against: impl Fn(u32) -> Option<f32>,
    ) -> Option<f32> {
        let distance = self.cast_through_node(self.nodes.last()?, ray, max_distance, &cast_against);
        (distance < max_distance).then_some(distance)
    }

    fn cast_through_node(
        &self,
        node: &Node,
        ray: &Ray,
        mut max_distance: f32,
        cast_against: &impl Fn(u32) -> Option<f32>,
    ) -> f32 {
        /// Enlarges each box, in meters, so that rounding cannot skip a hit on its surface.
        const MARGIN: f32 = 0.002;
        let (mut entry_distances, mut exit_distances) =
            ([0.0_f32; CHILD_COUNT], [max_distance; CHILD_COUNT]);
        for axis in 0..3 {
            let (origin, inverse_direction) = (ray.origin[axis], ray.dir[axis].recip());
            for slot in 0..CHILD_COUNT {
                let to_min = (node.mins[axis][slot] - origin - MARGIN) * inverse_direction;
                let to_max = (node.maxs[axis][slot] - origin + MARGIN) * inverse_direction;
                entry_distances[slot] = entry_distances[slot].max(to_min.min(to_max));
                exit_distances[slot] = exit_distances[slot].min(to_min.max(to_max));
            }
        }
        let is_hit = |&slot: &usize| {
            entry_distances[slot] <= exit_distances[slot] && !node.mins[0][slot].is_nan()
        };
        let mut slots: SmallVec<_, CHILD_COUNT> = (0..CHILD_COUNT).filter(is_hit).collect();
        slots.sort_unstable_by(|&left, &right| {
            entry_distances[left].total_cmp(&entry_distances[right])
        });
        for slot in slots {
            let child = node.children[slot];
            if entry_distances[slot] > max_distance {
                break;
            } else if child & LEAF_FLAG == 0 {
                let child = &self.nodes[child as usize];
                max_distance = self.cast_through_node(child, ray, max_distance, cast_against);
            } else if let Some(distance) = cast_against(child & !LEAF_FLAG)
                && distance < max_distance
            {
                max_distance = distance;
            }
        }
        max_distance
    }
}

/// Reorders `leaves` as in a k-d tree, so that the boxes in each consecutive group of `group_size`
/// are close together.
fn partition_leaves(leaves: &mut [(Aabb, u32)], group_size: usize) {
    if group_size > 1 && leaves.len() > group_size {
        let centers = Aabb::from_points(leaves.iter().map(|(bounds, _)| bounds.center()));
        let axis = centers.extents().max_position();
        let split_index = leaves.len().div_ceil(group_size) / 2 * group_size;
        leaves.select_nth_unstable_by(split_index, |(left, _), (right, _)| {
            left.center()[axis].total_cmp(&right.center()[axis])
        });
        let (lower_leaves, upper_leaves) = leaves.split_at_mut(split_index);
        partition_leaves(lower_leaves, group_size);
        partition_leaves(upper_leaves, group_size);
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::prelude::*;
    use rapier3d::parry::query::RayCast;

    use super::*;
    use crate::testing::make_proptest_config;

    /// Integer coordinates make many boxes touch exactly, and some have no volume.
    fn generate_box() -> impl Strategy<Value = Aabb> {
        ([-20..20_i8, -4..4_i8, -4..4_i8], [0..9_i8, 0..5_i8, 0..5_i8]).prop_map(|(mins, size)| {
            let [mins, size] = [mins, size].map(|vector| Vec3::from(vector.map(f32::from)));
            Aabb::new(mins, mins + size)
        })
    }

    proptest! {
        #![proptest_config(make_proptest_config(60))]

        #[test]
        fn query_agrees_with_linear_scan(
            boxes in prop_oneof![0..11_usize, 62..67_usize, 500..530_usize]
                .prop_flat_map(|count| prop::collection::vec(generate_box(), count)),
            mut queries in prop::collection::vec(generate_box(), 8),
        ) {
            let tree = BoundsTree::new(boxes.iter().copied());
            queries.push(Aabb::new(Vec3::NEG_INFINITY, Vec3::INFINITY));
            for query in queries {
                let expected = (0..boxes.len() as u32).filter(|&index| boxes[index as usize].intersects(&query));
                prop_assert_eq!(tree.find_intersecting(&query).to_vec(), Vec::from_iter(expected));
            }
        }

        #[test]
        fn ray_cast_agrees_with_linear_scan(
            boxes in prop::collection::vec(generate_box(), 0..90),
            rays in prop::collection::vec((generate_box(), [-2..3_i8, -2..3_i8, -1..2_i8]), 24),
        ) {
            let tree = BoundsTree::new(boxes.iter().copied());
            for (start, direction) in rays {
                let direction = Vec3::from(direction.map(f32::from)).normalize_or(Vec3::X);
                let ray = Ray::new(start.center(), direction);
                let cast_against = |index: u32| boxes[index as usize].cast_local_ray(&ray, 99.0, true);
                let expected = (0..boxes.len() as u32).filter_map(cast_against).reduce(f32::min);
                prop_assert_eq!(tree.cast_ray(&ray, 9.0, cast_against), expected.filter(|&distance| distance < 9.0));
            }
        }
    }
}
