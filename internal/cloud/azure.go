package cloud

import (
	"context"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"temper/internal/proc"
)

// What an Entra ID token may be for.
const (
	ForAzureOpenAI = "https://cognitiveservices.azure.com/.default"
	ForFoundry     = "https://ai.azure.com/.default"
)

// Azure returns Entra ID's token for a scope: a service principal's, a workload's or machine's, or that of az login.
func Azure(env proc.Env, scope string) Token {
	find := sync.OnceValues(func() (*azidentity.DefaultAzureCredential, error) {
		return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
			ClientOptions: azcore.ClientOptions{Transport: client(env)},
		})
	})
	// The SDK keeps no token of az login, which takes a second to ask.
	var mu sync.Mutex
	var token azcore.AccessToken
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		credential, err := find()
		if err == nil && time.Until(token.ExpiresOn.Round(0)) < 2*signInTime {
			token, err = credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
		}
		if err != nil {
			return "", signInFailed("Azure", err, "az login, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and its secret")
		}
		return token.Token, nil
	}
}

// Foundry returns the address of Anthropic's models in the resource that the user has named, or "".
func Foundry(env proc.Env) string {
	if resource := env["ANTHROPIC_FOUNDRY_RESOURCE"]; resource != "" {
		return "https://" + resource + ".services.ai.azure.com/anthropic"
	}
	return ""
}

// FoundryToken returns the token for Foundry where the user has no API key.
func FoundryToken(env proc.Env) Token {
	if token := env["ANTHROPIC_FOUNDRY_AUTH_TOKEN"]; token != "" {
		return Fixed(token)
	}
	return Azure(env, ForFoundry)
}
