package gateway

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"temper/internal/task"
)

// ask gives one request to a gateway, and returns the status and what the gateway would end the task with.
func ask(ctx context.Context, t *testing.T, service Service, path string) (int, *task.Problem) {
	t.Helper()
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer upstream.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	service.URL = upstream.URL
	g, err := Start(listener, service, Budget{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	request, answer := httptest.NewRequestWithContext(ctx, http.MethodPost, path, nil), httptest.NewRecorder()
	request.Header.Set("X-Api-Key", g.Token)
	g.ServeHTTP(answer, request)
	return answer.Code, g.Problem()
}

func TestOnlyModelsInTheUsersProjectAreSignedFor(t *testing.T) {
	const own, model = "/projects/own/locations/us-east5", "/publishers/anthropic/models/m@1:streamRawPredict"
	for path, want := range map[string]bool{
		own + model: true,
		"/v1beta1/publishers/google/models/m:generateContent": true,

		"/projects/other/locations/us-east5" + model: false,
		own + "/reasoningEngines/1/api/messages":     false,
		own + "/endpoints/1/chat/completions":        false,
	} {
		signed := false
		service := Service{Paths: OnVertex("own", ""), Sign: func(*http.Request) error {
			signed = true
			return nil
		}}
		if status, _ := ask(t.Context(), t, service, path); signed != want || (status == http.StatusOK) != want {
			t.Errorf("%s: signed %t, with status %d", path, signed, status)
		}
	}
}

func TestARequestThatIsGivenUpDuringASignInDoesNotEndTheTask(t *testing.T) {
	for _, givenUp := range []bool{false, true} {
		ctx, giveUp := context.WithCancel(t.Context())
		_, problem := ask(ctx, t, Service{Sign: func(*http.Request) error {
			if givenUp {
				giveUp()
			}
			return &task.Problem{Cause: "could not sign in"}
		}}, "/v1/messages")
		giveUp()
		if (problem == nil) != givenUp {
			t.Error(givenUp, problem)
		}
	}
}
