// Package endpoint sends probes to LLM endpoints and reads what their engines say
// of themselves.
//
// Three things are kept apart. A format words requests and reads replies, a credential
// says in whose name they go, and the transport carries them.
//
// An endpoint is not trusted. Its replies are read within fixed limits, every
// string in them is handed back for scanning, and only short identifiers, with the
// target's secrets blanked out, are offered as safe to show. Only configured
// addresses are called: redirects are not followed, and nor are addresses that
// appear in replies.
package endpoint
