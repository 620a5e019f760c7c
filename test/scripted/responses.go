package scripted

import (
	"fmt"
	"strings"
)

// responses is OpenAI's Responses API.
type responses struct{ openAI }

func (responses) serves(r *Request) bool { return strings.HasSuffix(r.Path, "/responses") }

func (d responses) whole(r reply) string {
	var items []string
	if r.Text != "" {
		items = append(items, d.message(r, d.part(r, r.Text)))
	}
	for i, call := range r.Calls {
		items = append(items, d.call(r, i, call.Input))
	}
	u := r.usage()
	status, details := d.status(r)
	return d.response(r, status,
		fmt.Sprintf(
			`"incomplete_details":%s,"output":%s,"usage":{"input_tokens":%d,`+
				`"input_tokens_details":{"cached_tokens":%d},`+
				`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
			details, list(items), u.prompt(), u.CacheRead, u.Output, u.prompt()+u.Output))
}

func (d responses) stream(r reply) (string, []string) {
	var frames []string
	send := func(name string, fields ...string) {
		frames = append(frames,
			typed("response."+name, append(fields, fmt.Sprintf(`"sequence_number":%d`, len(frames)))...))
	}
	send("created", `"response":`+d.response(r, "in_progress", `"output":[]`))
	items := 0
	item := func(id, start, kind, content, done string) {
		index := fmt.Sprintf(`"output_index":%d`, items)
		items++
		send("output_item.added", index, `"item":`+start)
		for _, piece := range pieces(content) {
			send(kind+".delta", index, `"item_id":`+id, `"content_index":0`, `"delta":`+quote(piece))
		}
		send("output_item.done", index, `"item":`+done)
	}
	if r.Text != "" {
		kind := "output_text"
		if r.End == Refused {
			kind = "refusal"
		}
		item(r.id("msg", 0), d.message(r, ""), kind, r.Text, d.message(r, d.part(r, r.Text)))
	}
	for i, call := range r.Calls {
		item(r.id("fc", i), d.call(r, i, ""), "function_call_arguments", call.Input, d.call(r, i, call.Input))
	}
	status, _ := d.status(r)
	send(status, `"response":`+d.whole(r))
	return eventStream, frames
}

func (responses) response(r reply, status, fields string) string {
	return fmt.Sprintf(`{"id":%s,"object":"response","created_at":1,"model":%s,"status":%s,%s}`, r.id("resp", 0),
		r.model, quote(status), fields)
}

func (responses) message(r reply, part string) string {
	return fmt.Sprintf(`{"type":"message","id":%s,"role":"assistant","status":"completed","content":[%s]}`,
		r.id("msg", 0), part)
}

func (responses) part(r reply, text string) string {
	if r.End == Refused {
		return `{"type":"refusal","refusal":` + quote(text) + `}`
	}
	return `{"type":"output_text","annotations":[],"text":` + quote(text) + `}`
}

func (responses) call(r reply, i int, arguments string) string {
	name := quote(r.Calls[i].Name)
	if group := r.Calls[i].Namespace; group != "" {
		name += `,"namespace":` + quote(group)
	}
	return fmt.Sprintf(`{"type":"function_call","id":%s,"call_id":%s,"status":"completed","name":%s,"arguments":%s}`,
		r.id("fc", i), r.id("call", i), name, quote(arguments))
}

func (responses) status(r reply) (status, details string) {
	switch {
	case r.End == CutOff:
		return "incomplete", `{"reason":"max_output_tokens"}`
	case r.End == Refused && r.Text == "":
		return "incomplete", `{"reason":"content_filter"}`
	}
	return "completed", "null"
}
