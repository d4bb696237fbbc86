export async function assessment() {}
