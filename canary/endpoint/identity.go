package endpoint

// addEndUser gives alike requests one end user, where OpenAI's APIs take it.
func (q question) addEndUser(body object) {
	if q.namesEndUser() {
		body["user"] = q.Alike
	}
}

func (q question) namesEndUser() bool { return q.Alike != "" && !q.quirks.has(noEndUser) }

func (q question) addCacheKey(body object) {
	if q.Alike != "" && !q.quirks.has(noCacheKey) {
		body["prompt_cache_key"] = q.Alike
	}
}

// addCallerID names the request as vLLM and SGLang take it. Each ignores the other's field.
func (q question) addCallerID(body object) {
	if q.CallerID != "" && !q.quirks.has(noBodyID) {
		body["request_id"], body["rid"] = q.CallerID, q.CallerID
	}
}
