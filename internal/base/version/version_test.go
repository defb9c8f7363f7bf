package version

import (
	"runtime/debug"
	"testing"
)

func TestTheMostExactSourceNamesTheBuild(t *testing.T) {
	tagged := &debug.BuildInfo{Main: debug.Module{Version: "v1.0.0"}}
	edited := &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{
		{Key: "vcs.revision", Value: "0123456789abcdef0123"},
		{Key: "vcs.modified", Value: "true"},
	}}
	for _, c := range []struct {
		release string
		info    *debug.BuildInfo
		want    string
	}{
		{"v2.0.0", tagged, "v2.0.0"},
		{"", tagged, "v1.0.0"},
		{"", edited, "0123456789ab+dirty"},
		{"", &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, "devel"},
		{"", nil, "devel"},
	} {
		if got := choose(c.release, c.info); got != c.want {
			t.Errorf("version = %q, want %q", got, c.want)
		}
	}
}
