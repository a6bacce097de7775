// tfjs-core differentiates but ships no gradients for Node, and the package that does is 30 MB. These are the few
// that the two models need.
import * as tf from '@tensorflow/tfjs-core'

type Gradient = (dy: tf.Tensor, saved: tf.Tensor[], attributes: tf.NamedAttrMap) => Record<string, () => tf.Tensor>

/** `saved` holds the kernel's `inputs`, and then its output. */
function define(kernelName: string, inputs: string[], gradient: Gradient): void {
  // Looking for a CUDA device loads that package, whose own gradients use kernels that wasm lacks.
  if (tf.getGradient(kernelName)) tf.unregisterGradient(kernelName)
  const gradFunc = gradient as tf.GradConfig['gradFunc']
  tf.registerGradient({ kernelName, inputsToSave: inputs, outputsToSave: [true], gradFunc })
}

/** Sums a gradient over the axes along which `input` was broadcast. */
function shapedLike(input: tf.Tensor, gradient: tf.Tensor): tf.Tensor {
  const axes = tf.backend_util.getReductionAxes(input.shape, gradient.shape)
  return tf.reshape(axes.length > 0 ? tf.sum(gradient, axes) : gradient, input.shape)
}

export function registerGradients(): void {
  define(tf.Add, ['a', 'b'], (dy, [a, b]) => ({ a: () => shapedLike(a, dy), b: () => shapedLike(b, dy) }))
  define(tf.Sub, ['a', 'b'], (dy, [a, b]) => ({ a: () => shapedLike(a, dy), b: () => shapedLike(b, tf.neg(dy)) }))
  define(tf.Multiply, ['a', 'b'], (dy, [a, b]) => ({
    a: () => shapedLike(a, tf.mul(dy, b)),
    b: () => shapedLike(b, tf.mul(dy, a)),
  }))
  // For factors that are not transposed.
  define(tf.BatchMatMul, ['a', 'b'], (dy, [a, b]) => ({
    a: () => tf.matMul(dy, tf.transpose(b)),
    b: () => tf.matMul(tf.transpose(a), dy),
  }))
  define(tf.Reshape, ['x'], (dy, [x]) => ({ x: () => tf.reshape(dy, x.shape) }))
  define(tf.Sum, ['x'], (dy, [x], { axis }) => {
    const axes = tf.util.parseAxisParam(axis as number, x.shape)
    const kept = x.shape.map((length, i) => (axes.includes(i) ? 1 : length))
    return { x: () => tf.mul(tf.reshape(dy, kept), tf.ones(x.shape)) }
  })
  // For rows of a matrix. Scattering adds up the rows that were gathered more than once.
  define(tf.GatherV2, ['x', 'indices'], (dy, [x, indices]) => ({
    x: () => tf.scatterND(tf.expandDims(indices, 1), dy, x.shape),
  }))
  define(tf.Relu, [], (dy, [y]) => ({ x: () => tf.mul(dy, tf.step(y)) }))
  define(tf.Sigmoid, [], (dy, [y]) => ({ x: () => tf.mul(dy, tf.mul(y, tf.sub(1, y))) }))
  define(tf.Softmax, [], (dy, [y]) => ({ logits: () => tf.mul(y, tf.sub(dy, tf.sum(tf.mul(dy, y), -1, true))) }))
}
