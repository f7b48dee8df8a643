//! `teeter bake`: bakes a sculpture into a voxel volume, and optionally exports it as a mesh.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;
use teeter_runner::{Error, MeshFormat, SculptureSource, convert_for_printing};
use teeter_sculpt::{SurfaceMesh, VoxelVolume};

use super::merge_json;
use crate::arguments::{OverwriteArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count, format_path};

#[derive(Args)]
pub struct BakeArguments {
    /// A sculpture file, or the name of a shipped sculpture
    sculpture: String,
    /// Also export a mesh to this file, as glTF or STL according to its extension
    #[arg(long, value_name = "F.glb|F.stl")]
    out: Option<PathBuf>,
    /// Write the STL for a 3D printer: in millimetres, with z up, resting on z = 0
    #[arg(long, requires = "out")]
    printable: bool,
    /// With --printable, scale the STL to this height in millimetres
    #[arg(long, value_name = "MM", requires = "printable", value_parser = parse_height)]
    height: Option<f32>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

fn parse_height(text: &str) -> Result<f32, &'static str> {
    let height = text.parse().ok().filter(|height| (0.1..=100_000.0).contains(height));
    height.ok_or("expected a number of millimetres from 0.1 to 100000")
}

/// Runs `operation`, and returns its result and its duration in milliseconds.
fn measure_duration<T>(operation: impl FnOnce() -> T) -> (T, f64) {
    let start_time = Instant::now();
    (operation(), start_time.elapsed().as_secs_f64() * 1e3)
}

pub fn execute(
    BakeArguments { sculpture, out, printable, height, overwrite, threads }: &BakeArguments,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let format = out.as_deref().map(MeshFormat::from_path).transpose()?;
    if *printable && format != Some(MeshFormat::Stl) {
        return Err(Error::new("--printable needs an --out file that ends in .stl, not .glb"));
    }
    if let Some(format) = format {
        let mut guard = overwrite.create_guard([sculpture.into()]);
        guard.check_output(out.as_deref(), format.get_output_kind())?;
    }
    let model = SculptureSource::load(sculpture)?.sculpture.model;
    threads.init_thread_pool()?;
    let (volume, bake_ms) = measure_duration(|| VoxelVolume::from_model(&model));
    let (shape_count, byte_count) = (model.shapes.len(), volume.estimate_bytes());
    let mut json = json!({ "sculpture": sculpture, "shapes": shape_count, "bake_ms": bake_ms, "bytes": byte_count });
    let mut lines = vec![format!(
        "baked {} in {bake_ms:.1} ms, into {:.1} MB",
        format_count(shape_count, "shape"),
        byte_count as f64 / 1e6
    )];
    if let Some((output_path, format)) = out.as_deref().zip(format) {
        let (mut mesh, mesh_ms) = measure_duration(|| SurfaceMesh::from_volume(&volume));
        let (triangle_count, enclosed_volume) = (mesh.triangles.len(), mesh.compute_volume());
        let mut size_description = format!("enclosing {enclosed_volume:.4} m³");
        if *printable {
            convert_for_printing(&mut mesh, *height);
            // The mesh is centered on the z axis and starts at z = 0.
            let get_max = |axis: usize| {
                mesh.vertices.iter().map(|vertex| vertex.position[axis]).fold(0.0, f32::max)
            };
            let [x, y, z] = [get_max(0) * 2.0, get_max(1) * 2.0, get_max(2)];
            json = merge_json(json, json!({ "size_mm": [x, y, z] }));
            size_description = format!("{x:.1} mm wide, {y:.1} mm deep and {z:.1} mm tall");
        }
        format.write_mesh(&mesh, output_path)?;
        json = merge_json(
            json,
            json!({ "out": format_path(output_path), "mesh_ms": mesh_ms, "triangles": triangle_count, "volume": enclosed_volume }),
        );
        lines.push(format!(
            "wrote {}: {}, {size_description}",
            format_path(output_path),
            format_count(triangle_count, "triangle")
        ));
    }
    console.print_result(json, lines).map(|()| CommandStatus::Success)
}
