// Package chromium starts a headless Chromium that can reach nothing but 127.0.0.1.
package chromium

import (
	"context"
	"os"
	"time"

	"github.com/chromedp/chromedp"
)

// Open returns the context of a tab, for a user with this home folder.
// The browser starts with the first action, and ends with stop.
func Open(ctx context.Context, home string) (_ context.Context, stop func()) {
	ctx, end := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH=/usr/bin:/bin"), chromedp.StartTimeout(time.Minute),
		chromedp.DisableGPU,
		// As root it starts only without its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	return ctx, func() {
		closeTab()
		end()
	}
}
