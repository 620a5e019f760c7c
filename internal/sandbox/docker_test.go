package sandbox

import (
	"slices"
	"testing"
	"time"
)

func TestAContainerThatIsStartingIsNotLeftBehind(t *testing.T) {
	const listed = `starting created 2030-05-01 13:59:58 +0200 CEST
never created 2030-05-01 13:50:00 +0200 CEST
live running 2030-05-01 09:00:00 +0200 CEST
going removing 2030-05-01 09:00:00 +0200 CEST
ended exited 2030-05-01 13:59:58 +0200 CEST`
	got := leftBehind(listed, time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC))
	if !slices.Equal(got, []string{"never", "ended"}) {
		t.Errorf("left behind: %v", got)
	}
}
