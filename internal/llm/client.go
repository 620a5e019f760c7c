package llm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"temper/internal/poll"
	"temper/internal/price"
	"temper/internal/task"
)

// A request is tried up to maxTries times, 1, 2 and 4 seconds apart, unless the service names
// another wait. One of more than maxWait is left to the caller.
const (
	maxTries = 4
	maxWait  = time.Minute
)

// maxSilence is long enough for a model on a CPU to read a long prompt.
const maxSilence = 30 * time.Minute

// A Client asks one model of one provider.
type Client struct {
	Service     Service
	Provider    Provider
	Payer       task.Payer
	Model       string
	Temperature *float64
	Effort      task.Effort
	Prices      price.Table
}

// Ready fails, with the remedy, if there is no model to ask.
func (c Client) Ready() error {
	if c.Model != "" {
		return nil
	}
	return task.Invalid(c.Service.Name+" has no default model",
		"--model with one from temper provider models "+c.Service.Name)
}

// IgnoresTemperature reports whether a temperature is set that the model does not take, and will not be sent.
func (c Client) IgnoresTemperature() bool {
	return c.Temperature != nil && (c.Service.TakesTemperature == nil || !c.Service.TakesTemperature(c.Model))
}

// TakenEffort returns the effort that is sent: the nearest that the model takes, if it takes any.
func (c Client) TakenEffort() task.Effort {
	if c.Service.Efforts == nil {
		return ""
	}
	return c.Effort.Among(c.Service.Efforts(c.Model))
}

// Ask returns the model's whole reply, or an error. observe is told of each try before it starts,
// and may then cancel ctx; of what each cost, also if it failed; and of each wait.
func (c Client) Ask(ctx context.Context, request Request, observe func(task.Event)) (Message, error) {
	if err := c.Ready(); err != nil {
		return Message{}, err
	}
	schema := request.Schema
	if schema != nil && c.Service.StrictSchemas && !isStrict(schema) {
		request.System, request.Schema = request.SystemWithSchema(), nil
	}
	request.Model, request.Effort = c.Model, c.TakenEffort()
	if !c.IgnoresTemperature() {
		request.Temperature = c.Temperature
	}
	for try := 1; ; try++ {
		observe(task.Event{Kind: task.EventResponse})
		if ctx.Err() != nil {
			return Message{}, context.Cause(ctx)
		}
		response, err := c.send(ctx, request)
		if response.Tokens != (price.Tokens{}) {
			observe(task.Event{Kind: task.EventSpend, Usage: c.usage(response)})
		}
		if err == nil {
			if schema != nil {
				response.Text = withoutFence(response.Text)
			}
			err = check(schema, response.Message)
			if err == nil {
				return normalise(response.Message), nil
			}
		}
		if ctx.Err() != nil {
			return Message{}, context.Cause(ctx)
		}
		failure, known := errors.AsType[*Error](err)
		if !known || !failure.isTransient() || try == maxTries || failure.RetryAfter > maxWait {
			return Message{}, err
		}
		wait := cmp.Or(failure.RetryAfter, time.Second<<(try-1))
		observe(task.Event{
			Kind: task.EventNotice,
			Text: fmt.Sprintf("%s: %s; trying again in %s", c.Service.Name, failure.Cause, wait),
		})
		if err := poll.Sleep(ctx, wait); err != nil {
			return Message{}, err
		}
	}
}

// send makes one try, and gives it up if the service falls silent.
func (c Client) send(ctx context.Context, request Request) (Response, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	silence := time.AfterFunc(maxSilence, func() {
		stop(&Error{Kind: Unavailable, Cause: "nothing came for " + task.Span(maxSilence)})
	})
	defer silence.Stop()
	show := request.OnText
	shown := 0
	request.OnText = func(text string) {
		shown += len(text)
		silence.Reset(maxSilence)
		if show != nil {
			show(text)
		}
	}
	response, err := c.Provider.Send(ctx, request)
	response.Streamed = max(response.Streamed, shown)
	response.Tokens = billedTokens(request, response, err)
	if err != nil {
		return response, task.CauseOr(ctx, err)
	}
	return response, nil
}

// billedTokens returns the tokens of one try. A server that counts none, or broke off before it said, must not be a way
// around the budget, so what is missing is estimated from the bytes that were sent and that arrived.
func billedTokens(request Request, response Response, err error) price.Tokens {
	tokens := response.Tokens
	arrived := response.Streamed > 0 || response.Text != "" || len(response.Calls) > 0
	if err != nil && !arrived && !hadBegun(err) {
		return tokens
	}
	if tokens == (price.Tokens{Output: tokens.Output}) {
		tokens.Input = price.EstimateTokens(request.Size())
	}
	// Some services count a reply's first token when it starts, and the rest only at its end.
	if tokens.Output == 0 || err != nil && !reachedEnd(err) {
		tokens.Output = max(tokens.Output, price.EstimateTokens(max(response.Streamed, response.size())))
	}
	return tokens
}

// normalise makes a reply one that a service will take back, whatever the model made of its calls.
func normalise(reply Message) Message {
	reply.FromModel = true
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.ID, call.Name = cmp.Or(call.ID, "call_"+rand.Text()), cmp.Or(call.Name, "unnamed")
		if input := bytes.TrimSpace(call.Input); !json.Valid(input) || input[0] != '{' {
			call.Input, _ = json.Marshal(struct { // A string always encodes.
				Text string `json:"not_a_json_object,omitempty"`
			}{task.Clip(string(input), 500)})
		}
	}
	if !json.Valid(reply.Native) {
		reply.Native = nil
	}
	return reply
}

func (c Client) usage(r Response) task.Usage {
	t := r.Tokens
	u := task.Usage{
		Model: c.Model, Input: t.Input, Output: t.Output, CacheRead: t.CacheRead,
		CacheWrite: t.CacheWrite + t.CacheWrite1h, Reported: true,
	}
	if r.USD != nil {
		u.USD = *r.USD
	} else if c.Service.Billing != Free {
		u.USD = c.Prices.Cost(c.Model, t)
	}
	return u
}

func check(schemaText json.RawMessage, reply Message) error {
	switch {
	case len(reply.Calls) > 0:
		return nil
	case strings.TrimSpace(reply.Text) == "":
		return &Error{Kind: Malformed, Cause: "the model's reply was empty"}
	case schemaText == nil:
		return nil
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaText, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var value any // The validator takes JSON in no other form.
	err = json.Unmarshal([]byte(reply.Text), &value)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return &Error{
			Kind: Malformed, Cause: "the model's reply does not fit its schema: " + task.Headline(err.Error(), 300),
		}
	}
	return nil
}

// Explain words a failure for the user, with its remedy.
func (c Client) Explain(err error) error {
	failure, known := errors.AsType[*Error](err)
	if !known {
		return err
	}
	name := c.Service.Name
	signIn, models := "temper auth login "+name, "--model with one from temper provider models "+name
	if cloud := c.Service.Cloud; cloud != "" {
		signIn = "check that your " + cloud + " credentials are current, and may use " + c.Model
		models = "--model with the id of one that your " + cloud + " account has in this region"
	}
	return &task.Problem{Cause: name + ": " + failure.Cause, Try: cmp.Or(failure.Try, map[ErrorKind]string{
		BadCredentials: signIn,
		NoCredit:       "add credit to the account, or choose another with --provider",
		NoQuota:        NoQuotaRemedy,
		NoWorkspace:    NoWorkspaceRemedy,
		NoModel:        models,
		Unreachable:    "start the server, or correct its address with temper provider add " + name + " --address URL",
	}[failure.Kind])}
}
