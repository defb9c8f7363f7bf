package web

import (
	"net/http"

	"crosstalk/internal/config"
)

// pages lists what a viewer's browser can open.
func pages() []page {
	return []page{
		{"/{$}", "overview", do(showOverview)},
	}
}

// operations lists the API.
func operations() []operation {
	return []operation{
		{method: http.MethodGet, path: "/targets", role: config.Viewer, id: "listTargets", action: do(listTargets)},
	}
}
