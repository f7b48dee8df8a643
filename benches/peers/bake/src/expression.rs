//! Translates an SDF model into an expression tree of the `fidget` crate.

use fidget::context::Tree;
use glam::Mat3;
use teeter_sculpt::{CsgOperator, SdfModel, SdfPrimitive, SdfShape};

/// Returns the signed distance expression for `shape`.
fn build_shape_tree(shape: &SdfShape) -> Tree {
    let (axes, center, half_size) = (
        Mat3::from_quat(shape.get_orientation().as_quat()),
        shape.position.as_vec3(),
        shape.size.as_vec3() / 2.0,
    );
    let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| {
        Tree::x() * axis.x + Tree::y() * axis.y + Tree::z() * axis.z - axis.dot(center)
    });
    let get_length = |components: &[Tree]| {
        components
            .iter()
            .map(Tree::square)
            .reduce(|sum, term| sum + term)
            .expect("there should be at least one component")
            .sqrt()
    };
    let get_box_distance = |axis_distances: &[Tree]| {
        let max_distance = axis_distances
            .iter()
            .cloned()
            .reduce(|maximum, distance| maximum.max(distance))
            .expect("there should be at least one component");
        get_length(&Vec::from_iter(axis_distances.iter().map(|distance| distance.max(0.0))))
            + max_distance.min(0.0)
    };
    let scale_axis = |coordinate: &Tree, radius: f32, min_radius: f32| {
        if radius == min_radius {
            coordinate.clone()
        } else {
            coordinate.clone() * (min_radius / radius)
        }
    };
    let get_radial_distance = |x_radius: f32, z_radius: f32| {
        let min_radius = x_radius.min(z_radius);
        (
            get_length(&[
                scale_axis(&x, x_radius, min_radius),
                scale_axis(&z, z_radius, min_radius),
            ]),
            min_radius,
        )
    };
    let (radial_distance, radius) = get_radial_distance(half_size.x, half_size.z);
    match shape.kind {
        SdfPrimitive::Cube => {
            get_box_distance(&[x.abs() - half_size.x, y.abs() - half_size.y, z.abs() - half_size.z])
        }
        SdfPrimitive::Cylinder => {
            get_box_distance(&[radial_distance - radius, y.abs() - half_size.y])
        }
        SdfPrimitive::Sphere => {
            let min_radius = half_size.min_element();
            get_length(&[
                scale_axis(&x, half_size.x, min_radius),
                scale_axis(&y, half_size.y, min_radius),
                scale_axis(&z, half_size.z, min_radius),
            ]) - min_radius
        }
        SdfPrimitive::Torus => {
            let (radial_distance, radius) =
                get_radial_distance(half_size.x - half_size.y, half_size.z - half_size.y);
            get_length(&[radial_distance - radius, y]) - half_size.y
        }
        SdfPrimitive::Cone => {
            let slant = radius.hypot(2.0 * half_size.y);
            (radial_distance * (2.0 * half_size.y / slant)
                + (y.clone() - half_size.y) * (radius / slant))
                .max(y.neg() - half_size.y)
        }
    }
}

/// Returns the signed distance expression for `model`.
pub fn build_model_tree(model: &SdfModel) -> Tree {
    // A quadratic smooth minimum, in a form that fidget's interval evaluation can prune.
    let smooth_union = |accumulated: Tree, operand: Tree, blend: f32| {
        let overlap = (blend - (accumulated.clone() - operand.clone()).abs()).max(0.0);
        let blended = accumulated.min(operand.clone()) - overlap.square() * (0.25 / blend);
        accumulated.min(blended.max(operand - blend))
    };
    model.shapes.iter().fold(Tree::constant(1e3), |accumulated, shape| match shape.operator {
        CsgOperator::Union => {
            smooth_union(accumulated, build_shape_tree(shape), shape.blend as f32)
        }
        _ => smooth_union(accumulated.neg(), build_shape_tree(shape), shape.blend as f32).neg(),
    })
}
