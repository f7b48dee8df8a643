//! Tests of the stores' checksums, snapshots, queries and scopes.
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;

use crate::*;

/// The parameter selects the scope: 0 for checkpoint, 1 for run, 2 for tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
struct Number<const SCOPE_INDEX: usize = 0>(u8);

const NAMES: [&str; 3] = ["saved", "kept", "transient"];
const SCOPES: [Scope; 3] = [Scope::Checkpoint, Scope::Run, Scope::Tick];

impl<const SCOPE_INDEX: usize> Component for Number<SCOPE_INDEX> {
    const NAME: &'static str = NAMES[SCOPE_INDEX];
    const SCOPE: Scope = SCOPES[SCOPE_INDEX];
}

impl<const SCOPE_INDEX: usize> Resource for Number<SCOPE_INDEX> {
    const NAME: &'static str = NAMES[SCOPE_INDEX];
    const SCOPE: Scope = SCOPES[SCOPE_INDEX];
}

fn apply_edit(store: &mut EntityStore, (operation, index, value): (u8, usize, u8)) {
    let entities = store.get_spawned_entities();
    match (operation, entities.get(index % entities.len().max(1))) {
        (0, Some(&entity)) => store.despawn(entity),
        (1, Some(&entity)) => store.remove::<Number>(entity),
        (2 | 3, Some(&entity)) => store.insert(entity, Number::<0>(value)),
        (4, _) => store.update_all(|_, Number::<0>(number)| {
            let is_modified = *number < value;
            *number += u8::from(is_modified);
            is_modified
        }),
        _ => drop(store.spawn()),
    }
}

fn list_numbers(store: &EntityStore) -> Vec<(Entity, Number)> {
    let entities = store.get_spawned_entities().into_iter();
    entities.filter_map(|entity| Some((entity, *store.get(entity)?))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_edits_keep_checksum_correct_and_snapshots_unchanged(
        edits in prop::collection::vec((0..7_u8, 0..200_usize, any::<u8>()), 1..80),
    ) {
        let (mut reference_store, mut snapshotted_store) = (EntityStore::default(), EntityStore::default());
        // Nearly two chunks, so that later spawns start a third.
        for index in 0..125 {
            prop_assert_eq!([reference_store.spawn(), snapshotted_store.spawn()], [EntityStore::get_initial_id(index); 2]);
        }
        for edit in edits {
            apply_edit(&mut reference_store, edit);
            let (snapshot, expected_numbers) = (snapshotted_store.clone(), list_numbers(&snapshotted_store));
            apply_edit(&mut snapshotted_store, edit);
            prop_assert_eq!(list_numbers(&snapshot), expected_numbers);
            prop_assert_eq!(snapshotted_store.query_cloned::<Number>(), list_numbers(&reference_store));
            prop_assert_eq!(reference_store.get_spawned_entities(), snapshotted_store.get_spawned_entities());
            let hashes = snapshotted_store.query::<&Number>().map(|(entity, number)| hash_value(entity.to_bits().get(), number));
            let expected = hashes.fold(0, u64::wrapping_add);
            prop_assert_eq!(reference_store.get_part_checksums().first().map_or(0, |part| part.1), expected);
            prop_assert_eq!(reference_store.get_checksum(), expected);
        }
    }
}

/// The expected `Number<0>` and `Number<1>` of each live entity, indexed by id.
type StoreModel = std::collections::BTreeMap<u32, (Entity, [Option<u8>; 2])>;

fn assert_matches_model<const INDEX: usize>(store: &EntityStore, model: &StoreModel) {
    let mut expected: Vec<(Entity, Number<INDEX>)> = Vec::new();
    for &(entity, values) in model.values() {
        let number = values[INDEX].map(Number::<INDEX>);
        assert_eq!(store.get(entity).copied(), number);
        assert_eq!(store.has::<Number<INDEX>>(entity), number.is_some());
        expected.extend(number.map(|number| (entity, number)));
    }
    assert_eq!(store.query_cloned(), expected);
    let hashes = expected.iter().map(|(entity, number)| hash_value(entity.to_bits().get(), number));
    let part = store.get_part_checksums().into_iter().find(|part| part.0 == NAMES[INDEX]);
    assert_eq!(part.map(|part| part.1), hashes.reduce(u64::wrapping_add));
    assert!(store.get_spawned_entities().into_iter().eq(model.values().map(|entry| entry.0)));
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// A branch is a clone of the store. Replacing one frees its chunks for the others to recycle.
    #[test]
    fn branching_snapshots_agree_with_a_model(
        edits in prop::collection::vec((0..16_u8, 0..3_usize, 56..70_usize, any::<u8>()), 120),
    ) {
        let (mut store, mut model) = (EntityStore::default(), StoreModel::new());
        for _ in 0..70 {
            let entity = store.spawn();
            model.insert(entity.id(), (entity, [None; 2]));
        }
        let mut branches = vec![(store, model); 3];
        for (operation, branch_index, entity_index, value) in edits {
            let (store, model) = &mut branches[branch_index];
            let (entity, _) = *model.values().cycle().nth(entity_index).unwrap();
            let values = &mut model.get_mut(&entity.id()).unwrap().1;
            match operation {
                0..=2 => {
                    store.insert(entity, Number::<0>(value));
                    values[0] = Some(value);
                }
                3 | 4 => {
                    store.insert(entity, Number::<1>(value));
                    values[1] = Some(value);
                }
                5 => {
                    store.remove::<Number>(entity);
                    values[0] = None;
                }
                6 => {
                    store.remove_all_components(entity);
                    *values = [None; 2];
                }
                7 if value < 100 => {
                    store.despawn(entity);
                    model.remove(&entity.id());
                    let new_entity = store.spawn();
                    prop_assert!(!store.contains(entity) && !store.has::<Number>(entity));
                    model.insert(new_entity.id(), (new_entity, [None; 2]));
                }
                7 | 8 => store.cache_hashes(),
                9 => {
                    let numbers = model.values_mut().filter_map(|(entity, values)| {
                        *values[0].as_mut()? ^= value;
                        Some((*entity, value))
                    });
                    // Repeats create batches both below and above `MIN_VIEW_LOOKUPS`. An odd count
                    // leaves the result of the XOR unchanged.
                    let items = numbers.flat_map(|item| std::iter::repeat_n(item, 5));
                    store.update_each(&Vec::from_iter(items), |_, mask, number: &mut Number| number.0 ^= mask);
                }
                _ => branches[branch_index] = branches[usize::from(value) % 3].clone(),
            }
            for (store, model) in &branches {
                assert_matches_model::<0>(store, model);
                assert_matches_model::<1>(store, model);
            }
        }
    }
}

#[test]
fn write_after_snapshot_copies_only_the_written_type_and_defers_hashing() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CLONE_COUNT: AtomicUsize = AtomicUsize::new(0);
    static HASH_COUNT: AtomicUsize = AtomicUsize::new(0);
    #[derive(Serialize)]
    struct Counted;
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONE_COUNT.fetch_add(1, Relaxed);
            Self
        }
    }
    impl Component for Counted {
        const NAME: &'static str = "counted";

        fn get_checksum(&self, _: Entity) -> Option<u64> {
            HASH_COUNT.fetch_add(1, Relaxed);
            None
        }
    }
    let mut store = EntityStore::default();
    let entity = store.spawn();
    store.insert(entity, Counted);
    (0..10).for_each(|value| store.clone().insert(entity, Number::<0>(value)));
    assert_eq!(CLONE_COUNT.load(Relaxed), 1, "only the first copy has no chunk to recycle");
    (0..10).for_each(|_| store.insert(entity, Counted));
    store.cache_hashes();
    store.get_checksum();
    assert_eq!(HASH_COUNT.load(Relaxed), 2, "expected one hash on insertion, and one when cached");
}

#[test]
fn queries_join_components_in_entity_order_and_include_the_player() {
    let mut store = EntityStore::default();
    let [first, second, third] = [(); 3].map(|()| store.spawn());
    for entity in [PLAYER, third, second, first] {
        store.insert(entity, Number::<0>(1));
        store.set_marker(entity, Number::<1>(2), entity != second);
    }
    let joined_entities = store.query::<(&Number<0>, &Number<1>)>().map(|(entity, _)| entity);
    assert_eq!(Vec::from_iter(joined_entities), [first, third, PLAYER]);
    let has_optional_component =
        store.query::<(&Number<0>, Option<&Number<1>>)>().map(|(_, item)| item.1.is_some());
    assert_eq!(Vec::from_iter(has_optional_component), [true, false, true, true]);

    store.update_joined(|_, sum: &mut Number<0>, term: Option<&Number<1>>| {
        sum.0 += term.map_or(0, |term| term.0);
        true
    });
    assert_eq!(Vec::from_iter(store.query::<&Number>().map(|(_, sum)| sum.0)), [3, 1, 3, 3]);
    let parts = store.get_part_checksums();
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.0)), ["saved", "kept"]);
    assert_eq!(parts[0].1.wrapping_add(parts[1].1), store.get_checksum());
}

#[test]
fn optimization_flag_is_hashed_separately_and_restored_with_checkpoint() {
    #[derive(Clone, serde::Serialize)]
    struct Dirty;
    impl Component for Dirty {
        const NAME: &'static str = "dirty";
        const IS_OPTIMIZATION_FLAG: bool = true;
    }
    let mut store = EntityStore::default();
    let spawned_entity = store.spawn();
    store.insert(spawned_entity, Number::<0>(1));
    let expected_checksums = (store.get_checksum(), store.get_part_checksums());
    assert_eq!(store.get_flag_checksums(), []);
    for entity in [spawned_entity, PLAYER] {
        store.insert(entity, Dirty);
        assert_eq!((store.get_checksum(), store.get_part_checksums()), expected_checksums);
        let checkpoint = store.save_checkpoint();
        store.remove::<Dirty>(entity);
        store.restore_checkpoint(&checkpoint);
        assert_eq!(
            store.get_flag_checksums(),
            [("dirty", hash_value(entity.to_bits().get(), &()))]
        );
        store.remove::<Dirty>(entity);
    }
}

#[test]
fn checkpoint_restore_and_tick_reset_respect_component_scopes() {
    let mut store = EntityStore::default();
    for entity in [store.spawn(), PLAYER] {
        let insert_all = |store: &mut EntityStore, value| {
            store.insert(entity, Number::<0>(value));
            store.insert(entity, Number::<1>(value));
            store.insert(entity, Number::<2>(value));
        };
        insert_all(&mut store, 1);
        let checkpoint = store.save_checkpoint();
        assert_eq!(checkpoint.inspect(entity), [("saved", 1.into())]);
        insert_all(&mut store, 2);
        let spawned_later = store.spawn();
        store.restore_checkpoint(&checkpoint);
        assert!(store.has::<Number<2>>(entity) && !store.contains(spawned_later));
        store.reset_tick_scope();
        assert_eq!(store.inspect(entity), [("saved", 1.into()), ("kept", 2.into())]);
    }
}

#[test]
fn checkpoint_restore_and_tick_reset_respect_resource_scopes() {
    let mut resources = Resources::default();
    resources.insert(Number::<0>(1));
    resources.insert(Number::<1>(1));
    resources.insert(Number::<2>(1));
    let (checkpoint, snapshot) = (resources.save_checkpoint(), resources.clone());
    resources.write::<Number<0>>().0 = 2;
    resources.write::<Number<1>>().0 = 2;
    resources.restore_checkpoint(&checkpoint);
    resources.reset_tick_scope();
    assert_eq!(Vec::from_iter(resources.inspect().map(|(_, value)| value)), [1, 2, 0]);
    let pairs = resources.get_part_checksums().zip(snapshot.get_part_checksums());
    assert_eq!(Vec::from_iter(pairs.map(|(left, right)| left == right)), [true, false, false]);
}

#[test]
#[should_panic(expected = "two types have the same `NAME`: \"saved\"")]
fn duplicate_component_names_are_rejected() {
    #[derive(Clone, Serialize)]
    struct Duplicate;
    impl Component for Duplicate {
        const NAME: &'static str = "saved";
    }
    let mut store = EntityStore::default();
    let entity = store.spawn();
    store.insert(entity, Number::<0>(1));
    store.insert(entity, Duplicate);
}

#[test]
fn static_store_lists_entities_in_id_order_with_and_without_its_index() {
    let (mut store, entities) =
        (StaticStore::default(), [0, 3, 7].map(EntityStore::get_initial_id));
    for index in [2, 0, 1, 0] {
        store.insert(entities[index], index);
    }
    assert_eq!(store.get_entities_with(<&usize>::FIRST_TYPE), entities);
    assert_eq!(store.get_component::<usize>(entities[2]), Some(&2));
    let mut store = store.into_indexed();
    let absent_entities = [PLAYER, EntityStore::get_initial_id(1)];
    assert_eq!(absent_entities.map(|entity| store.get_component::<usize>(entity)), [None; 2]);
    assert_eq!(store.get_component::<u8>(entities[2]), None);
    assert_eq!(Vec::from_iter(store.query::<&usize>().map(|(_, value)| *value)), [0, 1, 2]);
    // This moves the entity to another archetype, which invalidates the cached addresses.
    store.insert(entities[0], "text");
    assert_eq!(Vec::from_iter(store.query::<&usize>().map(|(_, value)| *value)), [0, 1, 2]);
}

#[test]
fn type_table_finds_every_type_when_buckets_collide() {
    use std::any::TypeId;
    macro_rules! list_type_ids {
        ($($length:literal)*) => { [$(TypeId::of::<[[u8; $length]; LENGTH]>()),*] };
    }
    fn list_row<const LENGTH: usize>() -> [TypeId; 70] {
        list_type_ids!(
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61
            62 63 64 65 66 67 68 69
        )
    }
    let type_ids = [list_row::<0>(), list_row::<1>(), list_row::<2>(), list_row::<3>()].concat();
    let mut table = TypeTable::default();
    for (index, &type_id) in type_ids.iter().enumerate() {
        assert_eq!(table.get(type_id), None);
        assert_eq!(*table.get_or_insert_with(type_id, |_| index), index);
    }
    assert!(type_ids.iter().map(|&type_id| table.get(type_id).copied()).eq((0..280).map(Some)));
    assert!(table.values().copied().eq(0..280));
}
