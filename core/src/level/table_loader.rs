//! Turns one of a mechanic's tables into an entity with static components.

use std::sync::Arc;

use glam::Vec3;
use serde_json::Value;
use teeter_ecs::StaticComponent;

use super::budget::EntityCost;
use super::common_components::{EntityDefinition, Name, Transform};
use super::context::LoadContext;
use super::document::Section;
use super::placement::Placement;
use super::table_config::TableConfig;
use super::table_schema::{NameConfig, build_table_schema};
use super::values::Triple;
use crate::diagnostic::{Diagnostic, ValidationError};

/// Loads one table, and returns its `name` key.
type TableLoadFn = dyn Fn(&mut Section, EntityDefinition, &mut LoadContext) -> Result<Option<String>, Diagnostic>
    + Send
    + Sync;

/// A mechanic's loader and schema, with their types erased.
#[derive(Clone)]
pub(crate) struct TableLoader {
    pub name: &'static str,
    /// Whether the schema describes the table as `[name]` rather than `[[name]]`. Either is
    /// accepted.
    pub is_singleton: bool,
    pub(super) load: Arc<TableLoadFn>,
    pub(super) build_schema: fn() -> Value,
}

impl TableLoader {
    pub fn new<T: TableConfig, P: Placement, C: StaticComponent>(
        name: &'static str,
        load: fn(T, P, &mut LoadContext) -> Result<C, ValidationError>,
    ) -> Self {
        let load: Arc<TableLoadFn> = Arc::new(move |section, definition, context| {
            let common_keys = CommonKeys::split_from(section, P::KEYS);
            let config = T::read(section)?;
            let (placement, name) = begin_entity(section, common_keys, definition, context)?;
            let component =
                load(config, placement, context).map_err(|error| section.locate_error(error))?;
            context.insert(component);
            Ok(name)
        });
        let build_schema = || build_table_schema::<P>(T::build_schema());
        Self { name, is_singleton: false, load, build_schema }
    }
}

/// The keys of a table that are read in the same way for every mechanic.
struct CommonKeys<'a> {
    placement_keys: Section<'a>,
    name_key: Section<'a>,
    size: Option<Vec3>,
}

impl<'a> CommonKeys<'a> {
    /// Moves the common keys out of `section`, except `size`, which the mechanic also reads.
    fn split_from(section: &mut Section<'a>, placement_key_names: &[&'static str]) -> Self {
        Self {
            placement_keys: section.split_off(placement_key_names),
            name_key: section.split_off(&["name"]),
            size: section.peek_value::<Triple>("size").map(|size| size.to_vector().as_vec3()),
        }
    }
}

/// Creates an entity with the components that every table has, and returns its placement and name.
fn begin_entity<P: Placement>(
    section: &Section,
    CommonKeys { mut placement_keys, mut name_key, size }: CommonKeys,
    definition: EntityDefinition,
    context: &mut LoadContext,
) -> Result<(P, Option<String>), Diagnostic> {
    let placement = P::load(placement_keys.deserialize()?, context)
        .map_err(|error| section.locate_error(error))?;
    let (pose, EntityDefinition { table, line, .. }) = (placement.get_pose(context), definition);
    let range_meters = placement.get_range_length();
    let cost = EntityCost { table, line, position: pose.translation, size, range_meters };
    context.budget.add_entity(cost).map_err(|error| section.locate_error(error))?;
    (context.entity, context.signals.current_line) = (context.budget.get_last_entity(), line);
    context.insert(definition);
    context.insert(Transform::from(pose));
    context.insert(placement);
    let name = name_key.deserialize::<NameConfig>()?.name;
    if let Some(name) = &name {
        context.entities_by_name.insert(name.trim().to_lowercase(), context.entity);
        context.insert(Name(name.clone()));
    }
    Ok((placement, name))
}
