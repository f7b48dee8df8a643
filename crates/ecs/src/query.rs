//! Read-only queries that join components.

use std::any::TypeId;

use hecs::Entity;

/// A store, or a combination of stores, that a [`Query`] can read.
pub trait ComponentSource {
    /// Returns the `C` of `entity`, if it has one.
    fn get_component<C: hecs::Component>(&self, entity: Entity) -> Option<&C>;
}

/// A set of components to read together: `&C`, or a tuple of up to three queries.
///
/// Tuples can be nested. An element after the first can be `Option<&C>`, which matches any entity.
pub trait Query {
    /// The references that are returned for one entity.
    type Item<'a>;
    /// The type whose entities are enumerated. A query is fastest with its rarest type first.
    const FIRST_TYPE: TypeId;

    /// Returns the components of `entity`, if it has all the required ones.
    fn fetch(source: &impl ComponentSource, entity: Entity) -> Option<Self::Item<'_>>;
}

impl<C: hecs::Component> Query for &C {
    type Item<'a> = &'a C;
    const FIRST_TYPE: TypeId = TypeId::of::<C>();

    #[inline]
    fn fetch(source: &impl ComponentSource, entity: Entity) -> Option<&C> {
        source.get_component(entity)
    }
}

impl<Q: Query> Query for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    const FIRST_TYPE: TypeId = panic!("the first element of a query cannot be optional");

    fn fetch(source: &impl ComponentSource, entity: Entity) -> Option<Self::Item<'_>> {
        Some(Q::fetch(source, entity))
    }
}

impl<A: Query, B: Query> Query for (A, B) {
    type Item<'a> = (A::Item<'a>, B::Item<'a>);
    const FIRST_TYPE: TypeId = A::FIRST_TYPE;

    fn fetch(source: &impl ComponentSource, entity: Entity) -> Option<Self::Item<'_>> {
        Some((A::fetch(source, entity)?, B::fetch(source, entity)?))
    }
}

impl<A: Query, B: Query, C: Query> Query for (A, B, C) {
    type Item<'a> = (A::Item<'a>, B::Item<'a>, C::Item<'a>);
    const FIRST_TYPE: TypeId = A::FIRST_TYPE;

    fn fetch(source: &impl ComponentSource, entity: Entity) -> Option<Self::Item<'_>> {
        Some((A::fetch(source, entity)?, B::fetch(source, entity)?, C::fetch(source, entity)?))
    }
}
