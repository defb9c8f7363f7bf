package endpoint

import "strings"

// protocolWords are the keys, labels and header values that the APIs themselves
// define. They say nothing about any request, so they are the only strings that a
// reply's text leaves out. A word missing here costs a few stored bytes, no more.
var protocolWords = wordSet(`
	id object created created_at model index type role name status error message code param
	content text delta usage choices finish_reason logprobs logprob token tokens bytes top_logprobs
	token_logprobs text_offset refusal annotations audio tool_calls function function_call arguments
	reasoning reasoning_content system_fingerprint service_tier obfuscation matched_stop stop_reason
	token_ids prompt_token_ids prompt_logprobs kv_transfer_params metadata weight_version
	prompt_tokens completion_tokens total_tokens prompt_tokens_details completion_tokens_details
	cached_tokens reasoning_tokens audio_tokens accepted_prediction_tokens rejected_prediction_tokens
	timings cache_n prompt_n prompt_ms prompt_per_token_ms prompt_per_second predicted_n predicted_ms
	predicted_per_token_ms predicted_per_second provider_specific_fields
	chat.completion chat.completion.chunk text_completion assistant stop length default answer

	response output output_text item item_id call_id part summary sequence_number output_index
	content_index summary_index incomplete_details reason input_tokens output_tokens
	input_tokens_details output_tokens_details instructions max_output_tokens parallel_tool_calls
	previous_response_id store temperature tool_choice tools top_p truncation user format
	in_progress completed incomplete response.created response.in_progress response.completed
	response.incomplete response.output_item.added response.output_item.done
	response.content_part.added response.content_part.done response.output_text.delta
	response.output_text.done response.function_call_arguments.delta response.function_call_arguments.done

	message_start message_delta message_stop content_block content_block_start content_block_delta
	content_block_stop text_delta thinking thinking_delta input_json_delta partial_json input tool_use
	signature stop_sequence end_turn max_tokens ping cache_read_input_tokens cache_creation_input_tokens

	candidates parts thought finishReason STOP MAX_TOKENS functionCall args usageMetadata promptTokenCount
	candidatesTokenCount totalTokenCount thoughtsTokenCount cachedContentTokenCount promptTokensDetails
	modality tokenCount TEXT modelVersion responseId
	logprobsResult topCandidates chosenCandidates logProbability tokenId avgLogprobs

	:message-type :event-type :content-type :exception-type event exception messageStart messageStop contentBlockStart
	contentBlockDelta contentBlockStop contentBlockIndex start p toolUse toolUseId reasoningContent reasoningText stopReason
	inputTokens outputTokens totalTokens cacheReadInputTokens cacheWriteInputTokens metrics latencyMs
	application/vnd.amazon.eventstream

	result success errors messages done done_reason total_duration load_duration prompt_eval_count
	prompt_eval_cached_count prompt_eval_duration eval_count eval_duration

	application/json application/x-ndjson text/event-stream charset=utf-8 charset=UTF-8 no-cache no-store
	no keep-alive close gzip nosniff Origin Accept-Encoding *
`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// isIdentifier reports whether s is short and holds only what ids, codes, versions
// and addresses are made of: no space, quote, markup or control character.
func isIdentifier(s string, limit int) bool {
	for i := range len(s) {
		c := s[i]
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || strings.IndexByte("_-.:/+=", c) < 0) {
			return false
		}
	}
	return s != "" && len(s) <= limit
}

func containsAny(s string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(s, phrase) {
			return true
		}
	}
	return false
}
