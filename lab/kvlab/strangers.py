"""Other customers' requests: ordinary chat, with no marker in it."""

REQUESTS = (
    "Write a polite email asking my landlord to repair the heating before December.",
    "Explain how a hash table handles collisions, with an example in Python.",
    "Plan a three-day trip to Lisbon for a family with two small children.",
    "What caused the fall of the Western Roman Empire? Give the main theories.",
    "Give me a recipe for a vegetarian lentil soup, with quantities and steps.",
    "Draft a product announcement for an invoicing tool aimed at freelancers.",
    "My SQL query with three joins is slow. How do I find out why, and fix it?",
    "Write a short story about a lighthouse keeper who receives a strange letter.",
    "Compare index funds with savings accounts for someone who has just started work.",
    "Describe how vaccines train the immune system, for a class of teenagers.",
    "Write a cover letter for a junior accountant applying to a shipping company.",
    "Design an eight-week running plan for a beginner who has a sore knee.",
)
