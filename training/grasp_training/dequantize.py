"""Derives the float networks that a GPU runs from the shipped int8 ones."""

import argparse
from pathlib import Path

import onnx
from onnx import helper, numpy_helper


def dequantize(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    unquantized = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    nodes = []
    for node in graph.node:
        if node.op_type == "MatMulIntegerToFloat":
            levels, weight, _, steps, _, _, bias = node.input
            name = node.output[0]
            values = numpy_helper.to_array(constants[weight]) * numpy_helper.to_array(constants[steps])
            constants[f"{name}.weight"] = numpy_helper.from_array(values, f"{name}.weight")
            nodes.append(
                helper.make_node("MatMul", [unquantized[levels], f"{name}.weight"], [f"{name}.product"])
            )
            nodes.append(helper.make_node("Add", [f"{name}.product", bias], [name]))
        elif node.op_type != "QuantizeLinear":
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name in used]
    floats = helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    return helper.make_model(floats, opset_imports=model.opset_import, ir_version=model.ir_version)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model's folder")
    folder = parser.parse_args().model
    for name in ("encoder", "scorer"):
        # A running server may be reading the old file, so it is replaced by renaming.
        new = folder / f"{name}.new.onnx"
        onnx.save(dequantize(onnx.load(folder / f"{name}.onnx")), new)
        new.replace(folder / f"{name}.float.onnx")


if __name__ == "__main__":
    main()
