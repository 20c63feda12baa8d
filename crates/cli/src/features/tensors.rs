//! Padded batches, written as safetensors with their length in front.

use anyhow::Result;
use ndarray::{ArrayD, ArrayViewD, Axis, Slice};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use std::io::Write;

pub trait Element: bytemuck::Pod {
    const DTYPE: Dtype;
}

impl Element for f32 {
    const DTYPE: Dtype = Dtype::F32;
}

impl Element for i32 {
    const DTYPE: Dtype = Dtype::I32;
}

impl Element for u8 {
    const DTYPE: Dtype = Dtype::U8;
}

#[derive(Default)]
pub struct Batch(Vec<(String, Dtype, Vec<usize>, Vec<u8>)>);

impl Batch {
    /// Stacks one array per example along a new first axis, padded to the largest with `fill`.
    pub fn stack<'a, T: Element>(
        &mut self,
        name: &str,
        fill: T,
        arrays: impl Iterator<Item = ArrayViewD<'a, T>>,
    ) {
        let arrays: Vec<_> = arrays.collect();
        let longest = |axis: usize| arrays.iter().map(|array| array.shape()[axis]).max().unwrap_or_default();
        let shape: Vec<_> = std::iter::once(arrays.len()).chain((0..arrays[0].ndim()).map(longest)).collect();
        let mut stacked = ArrayD::from_elem(shape.clone(), fill);
        for (mut slot, array) in stacked.axis_iter_mut(Axis(0)).zip(&arrays) {
            slot.slice_each_axis_mut(|axis| Slice::from(..array.shape()[axis.axis.0])).assign(array);
        }
        self.0.push((
            name.to_owned(),
            T::DTYPE,
            shape,
            bytemuck::cast_slice(&stacked.into_raw_vec_and_offset().0).to_vec(),
        ));
    }

    pub fn write(&self, output: &mut impl Write) -> Result<()> {
        let views = self
            .0
            .iter()
            .map(|(name, dtype, shape, bytes)| Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?)));
        let bytes = safetensors::serialize(views.collect::<Result<Vec<_>>>()?, None)?;
        output.write_all(&(bytes.len() as u64).to_le_bytes())?;
        Ok(output.write_all(&bytes)?)
    }
}
