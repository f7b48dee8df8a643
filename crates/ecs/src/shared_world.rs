//! A hecs world that is read without hecs's borrow counters.
//!
//! The counters are atomic, so threads that read one shared world would contend for them. They are
//! unnecessary because this wrapper gives out the inner world only through `&mut self`.

use hecs::Entity;

#[derive(Default)]
pub(crate) struct SharedWorld(hecs::World);

impl SharedWorld {
    #[inline]
    #[expect(unsafe_code, reason = "a checked borrow is two atomic writes to shared memory")]
    pub fn get<C: hecs::Component>(&self, entity: Entity) -> Option<&C> {
        // SAFETY: a unique borrow of a component requires `&mut self`, so none exists.
        unsafe { self.0.get_unchecked::<&C>(entity).ok() }
    }

    pub fn get_mut(&mut self) -> &mut hecs::World {
        &mut self.0
    }

    pub fn iter_entities(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().map(|entity| entity.entity())
    }

    /// Callers must not borrow a component column mutably, since [`Self::get`] checks no borrows.
    pub fn iter_archetypes(&self) -> impl ExactSizeIterator<Item = &hecs::Archetype> {
        self.0.archetypes()
    }

    pub fn iter_freelist(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.freelist()
    }

    pub fn get_entity_count(&self) -> u32 {
        self.0.len()
    }
}
