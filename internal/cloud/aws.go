package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/logging"

	"temper/internal/egress"
	"temper/internal/proc"
)

// AWS is a region and the credentials for it.
type AWS struct{ aws.Config }

// FindAWS reads the user's AWS settings. The variables in env win over the process's, as an agent's settings may
// name a profile or a region of their own.
func FindAWS(env proc.Env) (AWS, error) {
	failed := func(err error) error {
		return signInFailed("AWS", err, "aws sso login, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK")
	}
	outside := egress.Transport(env)
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"])), config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(signInTime).
			WithTransportOptions(func(t *http.Transport) {
				t.Proxy, t.TLSClientConfig = outside.Proxy, outside.TLSClientConfig
			})),
	}
	if file := env["AWS_CONFIG_FILE"]; file != "" {
		options = append(options, config.WithSharedConfigFiles([]string{file}))
	}
	if file := env["AWS_SHARED_CREDENTIALS_FILE"]; file != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{file}))
	}
	if id := env["AWS_ACCESS_KEY_ID"]; id != "" {
		options = append(options, config.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(id, env["AWS_SECRET_ACCESS_KEY"], env["AWS_SESSION_TOKEN"])))
	} else {
		options = append(options, config.WithSharedConfigProfile(env["AWS_PROFILE"]))
	}
	found, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return AWS{}, failed(err)
	}
	chain := found.Credentials
	found.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		current, err := chain.Retrieve(ctx)
		if err != nil {
			return current, failed(err)
		}
		return current, nil
	})
	return AWS{found}, nil
}

// Bedrock returns the address of the region's models.
func (a AWS) Bedrock() string { return "https://bedrock-runtime." + a.Region + ".amazonaws.com" }

// maxSigned is well above the size of request that Bedrock takes.
const maxSigned = 64 << 20

// Sign signs a request to Bedrock, which must not change afterwards.
func (a AWS) Sign(r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxSigned))
	if err != nil {
		return fmt.Errorf("read the request to sign it: %w", err)
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	current, err := a.Credentials.Retrieve(r.Context())
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	return v4.NewSigner().SignHTTP(r.Context(), current, r, digest, "bedrock", a.Region, time.Now())
}
