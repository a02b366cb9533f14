// A file chooser. Only one byte past the limit is ever sent, which is enough for a refusal.
function render({ model, el }) {
  const label = el.appendChild(document.createElement("label"));
  label.append("Or upload a scenario: ");
  const input = label.appendChild(document.createElement("input"));
  Object.assign(input, { type: "file", accept: ".toml" });
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    const content = await file.slice(0, model.get("limit") + 1).arrayBuffer();
    model.send({ name: file.name }, undefined, [content]);
    input.value = "";
  };
}

export default { render };
