import { readModel, readObjects, untrackedObject } from "../fields";
import { isObject, type JsonObject } from "../json";
import { fieldsIn, textIn } from "../lenient";
import { PromptMeasure } from "../prompt";

/** Anthropic writes the definitions of its own tools, and the instructions for using any tool. */
const TOOL_USE_TOKENS = 400;
const DEFINED_TOOL_TOKENS = 2000;
const TOOLSET_TOKENS = 10_000;

/** The tools that Anthropic defines and the client runs. Any other type is taken to be hosted. */
const CLIENT_TOOL = /^(bash|text_editor|memory|computer|wait|(browser|computer)_toolset)_\d+$/;
const TEXT_BLOCK =
  /^(text|(redacted_)?thinking|compaction|fallback|browser_state|(mcp_)?tool_\w+|\w+_(use|result|output))$/;
const ROLES = new Set<unknown>(["user", "assistant", "system"]);

/** How Anthropic writes the id of anything that it stores, whatever kinds it may add. */
const ID_FIELD = /_ids?$/;
const STORED_ID = /^[a-z_]{2,20}_[A-Za-z0-9]{20,}$/;

/** Measures the input of a Messages request, and notes what its tools and blocks can be billed for. */
export class MessagesPrompt extends PromptMeasure {
  hostedTools = false;
  readonly advisors: string[] = [];
  private tools: JsonObject[] = [];
  private toolBytes: Map<unknown, number> | undefined;

  /** Before the messages, which may refer to them. */
  addTools(tools: unknown, source: Buffer): void {
    this.tools = readObjects(tools, "tools");
    if (this.tools.length === 0) return;
    this.framingTokens += TOOL_USE_TOKENS;
    this.addSchema(source);
    for (const tool of this.tools) this.addTool(tool);
  }

  addCacheControl(control: unknown): void {
    if (isObject(control) && control.ttl != null && control.ttl !== "5m") this.need("cacheWriteLong");
  }

  host(): void {
    this.hostedTools = this.unbounded = true;
  }

  protected override addField(name: string, value: unknown): void {
    switch (name) {
      case "role":
        return ROLES.has(value) ? undefined : this.addValue(value);
      case "type":
        return value === "text" ? undefined : this.addValue(value);
      case "text":
        return this.addValue(value);
      case "content":
        return Array.isArray(value)
          ? this.addList(value, (block) => this.addBlock(block))
          : this.addBlock(value);
      // The client's own data, in which no name means anything to Anthropic.
      case "input":
      case "input_schema":
      case "input_examples":
        return this.addText(JSON.stringify(value));
      case "definition":
        this.addTool(fieldsIn(value));
        return this.addText(JSON.stringify(value));
      case "cache_control":
        return this.addCacheControl(value);
      case "file_id":
        return this.refer("file", value);
      // These name a call in the same conversation, or something in the client's own browser.
      case "tool_use_id":
      case "tool_id":
      case "tab_id":
      case "download_id":
        return this.addValue(value);
      default:
        if (namesUntracked(name, value)) throw untrackedObject(this.param());
        super.addField(name, value);
    }
  }

  private addBlock(block: unknown): void {
    if (!isObject(block) || block.type === "text") return this.addValue(block);
    if (block.type === "tool_reference") this.framingTokens += this.bytesOfTool(block.tool_name);
    if (isText(block)) return this.addValue(block);
    if (block.type === "image") this.images++;
    else this.addAttachment();
    this.addMedia(block);
  }

  private addTool(tool: JsonObject): void {
    this.addCacheControl(tool.cache_control);
    if (tool.type == null || tool.type === "custom") return;
    const type = textIn(tool.type) ?? "";
    if (CLIENT_TOOL.test(type)) {
      this.framingTokens += type.includes("toolset") ? TOOLSET_TOKENS : DEFINED_TOOL_TOKENS;
      return;
    }
    this.host();
    for (const name in tool) if (namesUntracked(name, tool[name])) throw untrackedObject("tools");
    if (type.startsWith("web_search")) this.need("webSearch");
    if (type.startsWith("code_execution")) this.need("container");
    if (tool.model != null) this.advisors.push(readModel(tool.model, "tools.model"));
    this.addCacheControl(tool.caching);
  }

  /** Anthropic puts a tool's whole definition in the place of each reference to it. */
  private bytesOfTool(name: unknown): number {
    this.toolBytes ??= new Map(this.tools.map((tool) => [tool.name, this.body.sizeOf(JSON.stringify(tool))]));
    return this.toolBytes.get(name) ?? 0;
  }
}

function isText({ type, source }: JsonObject): boolean {
  if (type !== "document") return TEXT_BLOCK.test(textIn(type) ?? "");
  const kind = fieldsIn(source).type;
  return kind === "text" || kind === "content";
}

export function namesUntracked(name: string, value: unknown): boolean {
  if (name === "previous_message_id" || name === "fallback_credit_token") return value != null;
  return ID_FIELD.test(name) && [value].flat().some((id) => typeof id === "string" && STORED_ID.test(id));
}
