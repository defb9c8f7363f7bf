package endpoint

import "crosstalk/canary"

// LikelyAPIs lists the APIs that an endpoint at this URL may speak, the likeliest first.
// It asks nobody. An application is never among them, since only its operator knows how to ask it.
func LikelyAPIs(address string) []canary.API {
	var vendors, others []canary.API
	for _, f := range formats {
		base, _, err := BaseURL(f.api, address)
		switch {
		case err != nil || f.exactURL:
		case f.home != nil && f.home.MatchString(base):
			vendors = append(vendors, f.api)
		default:
			others = append(others, f.api)
		}
	}
	return append(vendors, others...)
}
