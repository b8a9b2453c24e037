// Starts `mirlog lsp` for rule files.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = vscode.workspace.getConfiguration("mirlog").get("command");
  client = new LanguageClient("mirlog", { command, args }, { documentSelector: [{ scheme: "file", language: "mirlog" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
