//! Tests that queries skip only the colliders that they cannot reach.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Ray;

use super::helpers::*;
use crate::prelude::*;
use crate::testing::make_proptest_config;

#[test]
fn lazy_group_is_built_once_and_only_when_a_query_reaches_it() {
    let mut simulation = start_on_flat_track(
        &(format_cube([0.0; 3], [1.0; 3]) + "name = 'part'"),
        "name = 'block'\nshapes = [{ name = 'part', when = 'a' }]\n[[lever]]\nat = 0\nsignal = 'a'",
    );
    let entity = simulation.static_world().find_entity("block").unwrap();
    let build_count = Arc::new(AtomicUsize::new(0));
    let create_group = |x: f32| {
        let build_count = build_count.clone();
        ColliderGroup::new_lazy(Bounds::from_center(DVec3::X * f64::from(x), 1.0), move || {
            build_count.fetch_add(1, Ordering::Relaxed);
            vec![cuboid(Vec3::ONE).translation(Vec3::X * x)]
        })
    };
    replace_body_colliders(&mut simulation.world, entity, [-5.0, 5.0].map(create_group).into());
    // The sculpture's origin is at 10 m, so the groups are at 5 m and 15 m.
    for (x, expected) in [(10.0, [0, 0]), (5.0, [1, 1]), (5.0, [1, 1]), (15.0, [1, 2])] {
        let (snapshot, bounds) = (simulation.clone(), Bounds::from_center(DVec3::X * x, 0.2));
        let collider_count = snapshot.world.physics.find_colliders(bounds, &[Layer::Solid]).len();
        assert_eq!([collider_count, build_count.load(Ordering::Relaxed)], expected, "at {x} m");
    }
}

proptest! {
    #![proptest_config(make_proptest_config(24))]

    #[test]
    fn queries_match_a_scan_of_every_collider(
        bend in -12.0..12.0,
        angle in -180.0..180.0,
        keys in prop::sample::select(&[
            "shapes = [{ name = 'ball', when = 'not a' }]",
            "rotate = { kind = 'spin' }",
            "shapes = [{ name = 'ball', when = 'not a' }]\nrotate = { kind = 'spin' }",
        ][..]),
        tick_count in 1..90_u32,
        queries in prop::collection::vec((prop::array::uniform3(-4.0..4.0_f32), 0.0..1.5), 40),
    ) {
        let shapes = format_cube([0.0, -1.0, 0.0], [20.0, 1.0, 20.0])
            + "[[shape]]\nkind = 'sphere'\nname = 'ball'\nsize = [9, 7, 9]\nblend = 1";
        let mut simulation = start_with_sculpture(
            &format!(
                "[[track]]\npoints = [[-12, 0, {bend}], [0, 0, 0], [12, 0, {bend}]]\n\
                 [[lever]]\nat = 0\nsignal = 'a'\n\
                 [[sculpture]]\nfile = 'a.toml'\nposition = [0, 0, 0]\nscale = 0.4\nrotation = [0, {angle}, {angle}]\n{keys}"
            ),
            &shapes,
        );
        simulation.hold_actions(tick_count, &[]);
        let (physics, layers) = (&simulation.world.physics, &[Layer::Solid]);
        let all_colliders = physics.find_colliders(Bounds::from_center(DVec3::ZERO, 100.0), layers);
        prop_assert!(all_colliders.len() > 8);
        for (point, radius) in queries {
            let bounds = Bounds::from_center(Vec3::from(point).as_dvec3(), radius);
            let expected = all_colliders.iter().filter(|collider| collider.compute_aabb().intersects(&bounds.0));
            let actual = physics.find_colliders(bounds, layers);
            prop_assert!(expected.map(|collider| collider.pose).eq(actual.iter().map(|collider| collider.pose)));

            let origin = Vec3::new(point[0], 2.0 * point[1], 0.1 * point[2]);
            let ray = Ray::new(origin, (Vec3::X * point[2] - origin).normalize());
            let hits = all_colliders.iter().filter_map(|collider| collider.cast_ray(&ray, 9.0));
            prop_assert_eq!(physics.cast_ray(&ray, 9.0, layers, &[]), hits.fold(9.0, f32::min));
        }
    }
}
